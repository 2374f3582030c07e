// What the checker reads only in a page: GUI controls and sounds. An intersection action is in each of these scenes.
import { expect, test } from "@jest/globals";
import { root } from "../../.tools/bundle.mjs";
import { servePage } from "../../.tools/chromium.mjs";
import { usePages } from "./guiDriver.js";

const open = usePages(() => servePage(`${root}test/browser/pages/checker.ts`));

test("it names a label, a bar and sounds that play has changed, and each hint's line mends its difference", async () => {
    const user = await open();
    await user.until("window.check !== undefined");
    // A page may play sound only after a click.
    await user.page.locator("canvas").click();
    const checkAsync = async (play, lines: string[] = []) => {
        const result = await user.run(([play, lines]) => (window as any).check(play, lines), [play, lines]);
        expect(result).toMatchObject({ ok: true });
        return result.differences;
    };
    const namesOf = (differences) => differences.map(({ id, property }) => `${id} ${property}`).sort();

    const play = `score.text = "5 points"; bar.width = 0.5; theme.play(); theme.setVolume(0.5); alarm.play(); alarm.volume = 0.5;
        coin.play(); menu.open(); game.scene.render()`;
    const differences = await checkAsync(play);
    expect(namesOf(differences)).toEqual([
        "alarm isPlaying",
        "alarm volume",
        "hud/bar width",
        "hud/score text",
        "theme isPlaying",
        "theme volume",
    ]);
    expect(
        await checkAsync(
            play,
            differences.map(({ hint }) => hint.split("`")[1]),
        ),
    ).toEqual([]);
    expect(namesOf(await checkAsync(`hud.addControl(new TextBlock("popup", "+5"))`))).toEqual(["hud/popup exists"]);
    expect(await user.run(() => (window as any).checkNamesakes())).toMatchObject({ ok: true, differences: [] });
});
