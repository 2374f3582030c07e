// WebKitGTK, which is Safari's engine. Only classic WebDriver drives it, so this gives that the calls of a page.
import { findFreePort } from "../../support/ports.js";
import { until } from "../../support/until.js";
import { spawnInstalled, startDisplay } from "./display.js";

/** Its storage lasts until it is closed: WebKit keeps none of an automated session on disk. */
export async function launchWebKit(folder: string) {
    const display = await startDisplay(folder);
    const port = await findFreePort();
    const options = { env: display.env, stdio: "ignore", detached: true };
    const args = ["--host=127.0.0.1", `--port=${port}`];
    const driver = await spawnInstalled("webkit2gtk-driver", "WebKitWebDriver", args, options).catch(
        (error) => (display.close(), Promise.reject(error)),
    );

    async function send(path: string, body?: object, method = body ? "POST" : "GET") {
        const response = await fetch(`http://127.0.0.1:${port}/${path}`, { method, body: JSON.stringify(body) });
        const { value } = await response.json();
        if (!response.ok) {
            throw new Error(`${path}: ${value.error}: ${value.message}`);
        }
        return value;
    }
    await until(() => send("status").catch(() => false));
    const { sessionId } = await send("session", { capabilities: { alwaysMatch: { timeouts: { script: 120_000 } } } });
    const firstTab = await send(`session/${sessionId}/window`);

    /** A session has one current tab, so calls on two tabs must not overlap. */
    async function sendTo(handle: string, path: string, body?: object, method?: string) {
        await send(`session/${sessionId}/window`, { handle });
        return send(`session/${sessionId}/${path}`, body, method);
    }

    async function newPage() {
        // A new tab would stay hidden, and so get no animation frames.
        const { handle } = await sendTo(firstTab, "window/new", { type: "window" });
        let isClosed = false;
        return {
            goto: (url: string) => sendTo(handle, "url", { url }),
            reload: () => sendTo(handle, "refresh", {}),
            bringToFront: () => sendTo(handle, "title"),
            close: () => sendTo(handle, "window", undefined, "DELETE").then(() => (isClosed = true)),
            isClosed: () => isClosed,
            async evaluate(work, argument?: unknown) {
                const expression = typeof work === "string" ? work : `(${work})(${JSON.stringify(argument)})`;
                const script = `(async () => (${expression}))()
                    .then((value) => ({ value }), (error) => ({ error: error + "\\n" + error.stack }))
                    .then(JSON.stringify).then(arguments[0]);`;
                const { value, error } = JSON.parse(await sendTo(handle, "execute/async", { script, args: [] }));
                return error ? Promise.reject(new Error(error)) : value;
            },
        };
    }

    async function close() {
        // The driver leads a process group of its own, with the browser in it.
        process.kill(-driver.pid!, "SIGKILL");
        display.close();
    }
    return { newPage, close };
}
