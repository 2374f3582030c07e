import { spawn } from "node:child_process";
import { once } from "node:events";

/** Starts a program, and fails with the name of its Debian package when it is missing. */
export async function spawnInstalled(debianPackage: string, command: string, args: string[], options: object) {
    const child = spawn(command, args, options);
    await once(child, "spawn").catch(() => {
        throw new Error(`${command} is not on PATH. Install it (apt-get install ${debianPackage}).`);
    });
    return child;
}

/**
 * An X server with no screen, which Firefox and WebKit need for WebGL. `env` runs a browser on it, with `home` as its
 * home folder and apart from the desktop's own session.
 */
export async function startDisplay(home: string) {
    const args = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x768x24"];
    const server = await spawnInstalled("xvfb", "Xvfb", args, { stdio: ["ignore", "pipe", "ignore"] });
    const [number] = await once(server.stdout!, "data");
    const env = {
        PATH: process.env.PATH,
        HOME: home,
        DISPLAY: `:${String(number).trim()}`,
        DBUS_SESSION_BUS_ADDRESS: "disabled:",
        NO_AT_BRIDGE: "1",
    };
    return { env, close: () => server.kill() };
}
