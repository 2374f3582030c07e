import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

/** A TCP relay to a port of this machine, which can lose its connections as a network does. */
export async function startRelay(port: number) {
    const links: { near: Socket; far: Socket }[] = [];
    const halfOpen: Socket[] = [];
    let isDown = false;
    const server = createServer((near) => {
        if (isDown) {
            near.destroy();
            return;
        }
        const far = connect(port, "127.0.0.1");
        [near, far].forEach((socket) => socket.on("error", () => {}));
        near.pipe(far).pipe(near);
        links.push({ near, far });
    }).listen(0, "127.0.0.1");
    await once(server, "listening");

    const drop = () => links.splice(0).forEach(({ near, far }) => [near.destroy(), far.destroy()]);
    return {
        port: (server.address() as any).port,
        /** Both ends see the loss, and nothing connects until `restore`. */
        goDown() {
            isDown = true;
            drop();
        },
        restore: () => (isDown = false),
        /** As when a phone changes network: the client sees the loss, and the server's socket only falls silent. */
        dropClientSide() {
            for (const { near, far } of links.splice(0)) {
                near.unpipe(far);
                far.unpipe(near);
                near.destroy();
                halfOpen.push(far);
            }
        },
        dispose() {
            drop();
            halfOpen.forEach((socket) => socket.destroy());
            server.close();
        },
    };
}
