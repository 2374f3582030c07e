import { expect, test } from "@jest/globals";
import { transformSync } from "esbuild";
import { readFileSync } from "node:fs";
import { playerColors, sideBySide, usePage } from "./thumbnailHarness.js";

const run = usePage();

test("the manual's HTML menu saves a player's picture, shows it, keeps names as text, and loads", async () => {
    const recipe = readFileSync("docs/thumbnails.md", "utf8")
        .split(/```(?:ts)?/)
        .find((part) => part.includes("function openSaveMenu"))!;
    const name = `<img src=x onerror="throw 1"> & Zoë's "save"`;
    const seen = await run(
        { viewports: sideBySide },
        async ({ game, players, steady, frame }, kit, { code, name }) => {
            const until = async (isDone) => {
                while (!isDone()) {
                    await frame();
                }
            };
            const find = (selector): any => document.querySelector(`dialog ${selector}`);
            const state = { gold: 1 };
            game.saves.register({ id: "purse", state });
            game.saves.location = "<b>Harbour</b>";
            await steady();
            await new Function(`${code}; return menu.openSaveMenu`)()(game, players[1]);

            find("input").value = "x".repeat(129);
            find("form button").click();
            await until(() => find("p").textContent);
            const refusal = find("p").textContent;

            find("input").value = name;
            find("form button").click();
            await until(() => find("li img")?.naturalWidth);
            const color = kit.colorAt(kit.pixelsOf(await createImageBitmap(find("li img"))), 0, 0);
            const row = { text: find("li span").textContent, elements: find("li").querySelectorAll("*").length };

            state.gold = 2;
            find("li button").click();
            await until(() => !find(""));
            return { refusal, color, row, state };
        },
        { code: transformSync(recipe, { loader: "ts", format: "iife", globalName: "menu" }).code, name },
    );
    expect(seen).toEqual({
        refusal: expect.stringContaining("1 to 128 characters"),
        color: playerColors[1],
        row: { text: expect.stringContaining(`${name}, <b>Harbour</b>`), elements: 3 },
        state: { gold: 1 },
    });
});
