// A new game is the game that a fresh start gives, with what its set-up does after SaveAll.
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { codesOf, createGame, ok, play } from "../support/game.js";
import { createBox } from "../support/scene.js";

const SetUp = [5, false, 0.3, 0.25, 7, "red", "hero"];

function boot(options = {}) {
    const session = createGame(options);
    const [hero, door] = ["hero", "door"].map((name) => createBox(session.scene, name));
    const sun = new HemisphericLight("sun", Vector3.Up(), session.scene);
    const stats = (hero.metadata = { hp: 1 });
    SaveAll(session.scene);
    hero.position.x = 5;
    hero.visibility = 0.3;
    stats.hp = 7;
    sun.intensity = 0.25;
    door.setEnabled(false);
    door.material = new StandardMaterial("red", session.scene);
    door.parent = hero;
    const look = () => [
        hero.position.x,
        door.isEnabled(),
        hero.visibility,
        sun.intensity,
        stats.hp,
        door.material?.name,
        door.parent?.name,
    ];
    const change = () => void (hero.position.x = hero.visibility = sun.intensity = stats.hp = 1);
    return { ...session, door, look, change };
}

test.each([false, true])("each new game has it, also after a load (changesOnly: %s)", async (changesOnly) => {
    const first = boot({ saves: { changesOnly } });
    expect([codesOf(await ok(first.game.continueAsync())), first.look()]).toEqual([[], SetUp]);
    first.change();
    const played = first.look();
    await ok(first.saves.saveAsync("a"));
    const second = boot({ saves: { changesOnly }, store: first.store });
    expect([codesOf(await ok(second.game.continueAsync())), second.look()]).toEqual([[], played]);
    for (const { game, door, look } of [first, second]) {
        door.dispose();
        expect([codesOf(await ok(game.startNewGameAsync())), look()]).toEqual([[], SetUp]);
    }
});

test("what happens behind a title screen is undone", async () => {
    const { game, look, change } = boot();
    game.validate();
    await play(game);
    change();
    expect([codesOf(await ok(game.startNewGameAsync())), look()]).toEqual([[], SetUp]);
});
