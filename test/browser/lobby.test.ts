import { expect, test } from "@jest/globals";
import { launch } from "../../.tools/chromium.mjs";
import { startPlayground } from "../../playground/serve.mjs";
import { createFolder, startExampleServer } from "../net/exampleServer.js";

declare const playground: any;

test("two tabs of the playground meet in the example server's lobby, start together and see each other", async () => {
    const server = await startExampleServer({ SAVES_DIR: createFolder() });
    const site = await startPlayground({ port: 0 });
    const browser = await launch();
    try {
        const context = await browser.newContext({ viewport: { width: 560, height: 360 } });
        context.setDefaultTimeout(90_000);
        const errors: string[] = [];
        async function openTab() {
            const tab = await context.newPage();
            tab.on("pageerror", (error) => errors.push(error.message));
            await tab.goto(`${site.url}?server=${server.url}`);
            await tab.waitForFunction(() => globalThis.playground?.locals[0] && playground.game.world.map === "island");
            await tab.waitForFunction(() => !playground.overlay.isVisible);
            return { tab, id: await tab.evaluate(() => playground.locals[0].player.id) };
        }
        const [first, second] = [await openTab(), await openTab()];
        const both = (condition) => Promise.all([first, second].map(({ tab }) => tab.waitForFunction(condition)));
        const lobbyIn = ({ tab }) => tab.evaluate(() => [playground.lobby.participants, playground.isPlaying()]);

        await first.tab.keyboard.press("Enter");
        await both(() => playground.lobby.readyCount === 1 && playground.lobby.totalCount === 2);
        for (const peer of [first, second]) {
            expect(await lobbyIn(peer)).toEqual([[first.id, second.id], false]);
        }

        await second.tab.keyboard.press("Enter");
        await both(() => playground.isPlaying() && !playground.overlay.isVisible);
        await first.tab.keyboard.down("w");
        await second.tab.waitForFunction(
            (id) => playground.game.scene.getNodeByName(`guest ${id}`)?.position.z > 3,
            first.id,
        );
        await first.tab.keyboard.up("w");
        expect(errors).toEqual([]);
        expect(server.output()).not.toMatch(/badMessage|flooded|callbackFailed|not saved/);
    } finally {
        await browser.close();
        await site.close();
    }
}, 300_000);
