// The playground and the server of `npm run server`, in two real browsers.
import { expect, jest, test } from "@jest/globals";
import { startPlayground } from "../../playground/serve.mjs";
import { createFolder, startExampleServer } from "../net/exampleServer.js";
import { until } from "../support/until.js";
import { launchBrowser, launchChromium } from "./browsers/index.js";

// A busy machine draws few frames.
jest.setTimeout(400_000);

const status = 'document.querySelector("#sync-status").textContent';
const button = (label) => `document.querySelector('#dialog button[aria-label="${label}"]')`;
const coins = "playground.locals[0].purse.coins";

test("a game that was saved offline in Chromium continues in Firefox once the first is online again", async () => {
    const [playground, server] = await Promise.all([
        startPlayground(),
        startExampleServer({ SAVES_DIR: createFolder() }),
    ]);
    try {
        const chromium = await launchChromium("cloud");
        const first = await chromium.newPage();
        await first.setViewportSize({ width: 480, height: 400 });
        await first.goto(`${playground.url}?autosave=1&saves=${server.url.replace("ws:", "http:")}/saves`);
        await first.getByRole("button", { name: "New game" }).waitFor({ timeout: 0 });
        await Promise.all([first.waitForEvent("load", { timeout: 0 }), first.click("#sync", { timeout: 0 })]);
        await until(() => first.evaluate(`${status} === "synced" && !!${button("New game")}`));

        await chromium.setOffline(true);
        await first.evaluate("playground.game.startNewGameAsync({ map: 'island' })");
        await first.evaluate(`${coins} = 77; playground.game.scene.getEngine().getDeltaTime = () => 100`);
        // No call saves here: the playground autosaves by time.
        const saved =
            "new Promise((resolve) => playground.game.saves.onSaveFinishedObservable.addOnce(({ result }) => resolve(result.status)))";
        expect([await first.evaluate(saved), await first.evaluate(saved)]).toEqual(["success", "success"]);
        await first.evaluate("playground.game.scene.getEngine().stopRenderLoop(); playground.game.saves.flushAsync()");
        await until(() => first.evaluate(`${status}.startsWith("offline")`));
        await chromium.setOffline(false);
        await until(() => first.evaluate(`${status} === "synced"`));

        const second = await (await launchBrowser("Firefox")).newPage();
        await (second as any).setViewport({ width: 480, height: 400 });
        await second.goto(first.url());
        await until(() => second.evaluate(`${status} === "synced" && !!${button("Continue")}`));
        expect(
            await second.evaluate(`playground.game.continueAsync().then(({ status }) => [status, ${coins}])`),
        ).toEqual(["success", 77]);
    } finally {
        await playground.close();
    }
});
