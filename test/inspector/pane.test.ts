// The pane, on the real Inspector in the playground.
import { expect, jest, test } from "@jest/globals";
import { startPlayground } from "../../playground/serve.mjs";
import { usePages } from "../browser/guiDriver.js";

jest.setTimeout(400_000);

const open = usePages(async () => {
    const server = await startPlayground();
    // Bundling the Inspector can take longer than a page may take to load.
    await (await fetch(`${server.url}main.js`)).text();
    return server;
});

test("one key downloads the pane, which shows a node, saves, compares, loads and runs the checker", async () => {
    const user = await open("", { width: 1100, height: 1000 });
    const { page } = user;
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    const sees = (text) => page.getByRole("listitem").filter({ hasText: text }).first().waitFor();
    await press("New game");
    await user.sees("LobbyPanel", "Ready check");
    await user.press("Space");
    await user.until("playground.isPlaying() && playground.game.world.isReady");
    // The pane needs no quick frames, and software drawing would take the processor from it.
    await user.run("playground.game.scene.getEngine().maxFPS = 2");
    await Promise.all([page.waitForRequest(/chunks/), user.press("KeyI")]);
    await page.getByPlaceholder("Filter").first().fill("hero p1");
    await page.getByRole("treeitem", { name: "hero p1" }).click();
    await page.locator("[role=tab][value=Continuity], [role=radio][value=Continuity]").click();
    await sees('as "hero p1", by the game');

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
    await sees("cutscene");
    if (process.env.SCREENSHOT) {
        await page.getByText("Selected node").scrollIntoViewIfNeeded();
        await page.screenshot({ path: process.env.SCREENSHOT });
    }

    await press(`Load ${name}`);
    await user.until("playground.locals[0].purse.coins === 0");
});
