import { expect, test } from "@jest/globals";
import { launch } from "../../.tools/chromium.mjs";
import { startPlayground } from "../../playground/serve.mjs";
import { createFolder, startExampleServer } from "../net/exampleServer.js";

declare const playground: any;

test("two tabs of the playground meet in the example server's lobby, play, reload, and learn of a taken seat and a hung or lost server", async () => {
    const server = await startExampleServer({ SAVES_DIR: createFolder() });
    const site = await startPlayground({ port: 0 });
    const browser = await launch();
    try {
        const context = await browser.newContext({ viewport: { width: 560, height: 360 } });
        context.setDefaultTimeout(90_000);
        const errors: string[] = [];
        async function openTab(token?: string) {
            const tab = await context.newPage();
            await tab.addInitScript((token) => token && sessionStorage.setItem("token", token), token);
            tab.on("pageerror", (error) => errors.push(error.message));
            await tab.goto(`${site.url}?server=${server.url.replace("ws://", "")}`);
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
            (id) => playground.game.scene.getNodeByName(`guest ${id}`)?.position.z > 17,
            first.id,
        );
        await first.tab.keyboard.up("w");
        const guestsIn = ({ tab }) =>
            tab.evaluate(() =>
                playground.game.scene.transformNodes.map(({ name }) => name).filter((name) => /^guest/.test(name)),
            );
        expect([await guestsIn(first), await guestsIn(second)]).toEqual([
            [`guest ${second.id}`],
            [`guest ${first.id}`],
        ]);
        expect(await first.tab.locator(".help").textContent()).toMatch(/^WASD.move.+Space.jump$/);
        const colorOf = ({ tab }, name) =>
            tab.evaluate((name) => playground.game.scene.getNodeByName(name).getChildren()[0].material.name, name);
        const colors = [await colorOf(first, `hero ${first.id}`), await colorOf(first, `guest ${second.id}`)];
        expect([await colorOf(second, `guest ${first.id}`), await colorOf(second, `hero ${second.id}`)]).toEqual(
            colors,
        );
        expect(colors[0]).not.toBe(colors[1]);
        await second.tab.close();

        // A duplicated tab has the same token. So has a reloaded one, which keeps its coins in the same way.
        await first.tab.getByText(/^[1-3] coins?$/).waitFor();
        const duplicate = await openTab(await first.tab.evaluate(() => sessionStorage.token));
        await first.tab.getByText("A copy of this tab has taken your seat.").waitFor();
        await Promise.all([first.tab.close(), duplicate.tab.close()]);
        // A new tab takes over a closed one's player. If the match has ended meanwhile, the lobby hides the score.
        const { tab } = await openTab();
        await tab.getByText(/^[1-3] coins?$/).waitFor({ state: "attached" });

        server.signal("SIGSTOP");
        await tab.getByText("The server does not answer.").waitFor();
        server.signal("SIGCONT");
        await tab.getByText("The server does not answer.").waitFor({ state: "hidden" });
        await server.kill();
        await tab.locator("#dialog").getByRole("button", { name: "Quit to title" }).click();
        await tab.getByRole("button", { name: "New game" }).waitFor();
        expect(errors).toEqual([]);
        expect(server.output()).not.toMatch(/badMessage|flooded|callbackFailed|not saved/);
    } finally {
        await browser.close();
        await site.close();
    }
}, 300_000);
