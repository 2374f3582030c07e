// The pane, on the real Inspector in the playground.
import { expect, jest, test } from "@jest/globals";
import { startPlayground } from "../../playground/serve.mjs";
import { usePages } from "../browser/guiDriver.js";
import { until } from "../support/until.js";

jest.setTimeout(400_000);

const open = usePages(async () => {
    const server = await startPlayground();
    // Bundling the Inspector can take longer than a page may take to load.
    await (await fetch(`${server.url}main.js`)).text();
    return server;
});

test("one key downloads the pane, which shows a node, saves, compares, loads and runs the checker, and is idle when closed", async () => {
    const user = await open("?autosave=86400", { width: 1100, height: 1000 });
    const { page } = user;
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    const sees = (text) => page.getByRole("listitem").filter({ hasText: text }).first().waitFor();
    await press("New game");
    await user.sees("LobbyPanel", "Ready check");
    await user.press("Space");
    await user.until("playground.isPlaying() && playground.game.world.isReady");
    // The pane needs no quick frames, and software drawing would take the processor from it.
    await user.run("playground.game.scene.getEngine().maxFPS = 2");
    await user.run(`{ const repeat = setInterval;
        window.polls = 0;
        window.setInterval = (work, ms) => repeat(() => ((polls += Number(/setTick/.test(work))), work()), ms); }`);
    await Promise.all([page.waitForRequest(/chunks/), user.press("KeyI")]);
    await page.getByPlaceholder("Filter").first().fill("hero p1");
    await page.getByRole("treeitem", { name: "hero p1" }).click();
    await page.locator("[role=tab][value=Continuity], [role=radio][value=Continuity]").click();
    await sees('as "hero p1", by the game');

    // The pane stays open as the selection changes.
    await page.getByPlaceholder("Filter").first().fill("Meadow");
    await page.getByRole("treeitem", { name: "Meadow" }).click();
    await sees("addBehavior(new SaveBehavior())");

    const name = "<b>Camp</b>";
    await page.locator("input[value=Inspector]").fill(name);
    await press("Save");
    expect(await page.getByText(name, { exact: true }).textContent()).toBe(name);
    await user.run("playground.locals[0].purse.coins = 7");
    await press(`Compare ${name}`);
    await sees("value.coins: 0 → 7");
    await sees(/the cell "Meadow"\d+ records, \d+ bytes/);

    await press("Save in memory, then play");
    await user.run(`playground.game.scene.getNodeByName("tent").position.y = 3`);
    await press("Load, and show what did not come back");
    await sees(/Camp\/tentposition.*SaveAll/);

    await user.run(`playground.locals[0].player.hold({ reason: "cutscene", untilGround: false })`);
    await sees(/cutscene.*until release/);
    if (process.env.SCREENSHOT) {
        await page.getByText("Selected node").scrollIntoViewIfNeeded();
        await page.screenshot({ path: process.env.SCREENSHOT });
    }

    await press(`Load ${name}`);
    await user.until("playground.locals[0].purse.coins === 0");

    // Among 10,000 objects the open pane reads only the selected one, and the closed one nothing.
    await user.run(`{ const { saves } = playground.game;
        window.reads = 0;
        for (let index = 0; index < 10_000; index++) {
            saves.register({ id: "thing " + index, save: () => (reads++, index), load() {} });
        } }`);
    await press("Refresh");
    await sees(/the game100\d\d records/);
    /** How often the objects are read, and the pane's timer fires, in two of its intervals. */
    const workAsync = () =>
        user.run(`{ const before = [reads, window.polls];
            new Promise((resolve) => setTimeout(() => resolve([reads - before[0], polls - before[1]]), 2200)) }`);
    // The load has started a refresh too, so another may still be under way.
    await until(() => workAsync().then(([reads, polls]) => reads === 0 && polls > 0));
    await page.locator("[role=tab][value=Properties], [role=radio][value=Properties]").click();
    await page.getByText("Selected node").waitFor({ state: "detached" });
    await user.run(`playground.game.saves.saveAsync("Closed").then(() => (reads = 0))`);
    expect([await workAsync(), await user.run("reads")]).toEqual([[0, 0], 0]);
});
