// What instances with a `create` start beside their nodes: timers, observers and GUI controls.
import { PointerDragBehavior } from "@babylonjs/core/Behaviors/Meshes/pointerDragBehavior.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TrailMesh } from "@babylonjs/core/Meshes/trailMesh.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsAggregate } from "@babylonjs/core/Physics/v2/physicsAggregate.js";
import { AdvancedDynamicTexture } from "@babylonjs/gui/2D/advancedDynamicTexture.js";
import { InputText } from "@babylonjs/gui/2D/controls/inputText.js";
import { Rectangle } from "@babylonjs/gui/2D/controls/rectangle.js";
import { TextBlock } from "@babylonjs/gui/2D/controls/textBlock.js";
import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { SaveAll } from "babylon-continuity";
import { createGame, ok } from "../support/game.js";
import { createBox, createScene, render } from "../support/scene.js";
import { issuesOf } from "./support.js";

beforeEach(() => void jest.useFakeTimers({ doNotFake: ["setImmediate", "nextTick", "performance"] }));
afterEach(() => void jest.useRealTimers());

/** A game whose ships each have a mesh, and the fields that `equip` returns. */
async function start(
    equip,
    { store = undefined, filter = undefined, physics = false, build = (_): any => {} }: any = {},
) {
    const scene = createScene({ physics });
    const context = new Proxy({}, { get: () => () => ({ width: 1 }), set: () => true });
    scene.getEngine().createCanvas = (width, height): any => ({ width, height, getContext: () => context });
    scene.getEngine().getFontOffset = () => ({ ascent: 1, height: 1, descent: 0 });
    class Ship {
        mesh = createBox(scene, "ship");
        constructor() {
            Object.assign(this, equip(this, scene));
        }
    }
    const session = createGame({ scene, store, types: { Ship: { type: Ship, create: () => new Ship() } } });
    const ships: any[] = [];
    SaveAll(scene, { state: { ships, ...build(scene) }, filter });
    await ok(session.game.continueAsync());
    const inFrame = (run) => (scene.onBeforeRenderObservable.addOnce(run), render(scene));
    return { ...session, ships, inFrame, add: () => (inFrame(() => ships.push(new Ship())), ships.at(-1)) };
}

describe("a timer that a node's onDispose sets", () => {
    const respawning = (_, scene) => {
        const respawn = () => createBox(scene, "ship");
        scene.meshes.at(-1).onDisposeObservable.add(() => setTimeout(respawn, 2000));
    };

    test.each([false, true])("is cancelled and named as a load takes its instance out (dispose: %s)", async (has) => {
        const tidy = jest.fn();
        const { scene, saves, add } = await start((ship, each) => {
            respawning(ship, each);
            return has && { dispose: () => (ship.mesh.dispose(), setTimeout(tidy, 500)) };
        });
        add();
        await ok(saves.saveAsync("a"));
        expect(await issuesOf(saves.loadAsync("a"))).toEqual([expect.stringMatching(/"respawn".*has cancelled it/)]);
        jest.advanceTimersByTime(2000);
        expect([scene.meshes.length, tidy.mock.calls.length]).toEqual([1, Number(has)]);
    });

    test("runs if the filter leaves it out", async () => {
        const { game, scene, add } = await start(respawning, { filter: ({ name }) => name !== "respawn" });
        add();
        expect(await issuesOf(game.startNewGameAsync())).toEqual([]);
        jest.advanceTimersByTime(2000);
        expect(scene.meshes).toHaveLength(1);
    });

    test("runs and is named where the save has the node as disposed", async () => {
        const first = await start(respawning);
        first.add().mesh.dispose();
        await ok(first.saves.saveAsync("a"));
        const { scene, issues } = await start(respawning, { store: first.store });
        expect(issues.map(({ message }) => message)).toEqual([expect.stringMatching(/"respawn".*left running/)]);
        jest.advanceTimersByTime(2000);
        expect(scene.meshes).toHaveLength(1);
    });
});

test.each<[string, any]>([
    [
        "timer",
        (_, hunt) =>
            (
                (handle) => () =>
                    clearInterval(handle)
            )(setInterval(hunt, 500)),
    ],
    ["observer", (scene, hunt) => (scene.registerBeforeRender(hunt), () => scene.unregisterBeforeRender(hunt))],
])("a load names the %s of an earlier load's create, unless the instance's dispose ends it", async (kind, begin) => {
    for (const ends of [false, true]) {
        const equip = (_, scene) => {
            const end = begin(scene, function hunt() {});
            return { dispose: () => ends && end() };
        };
        const first = await start(equip);
        first.add();
        await ok(first.saves.saveAsync("a"));
        const { saves, issues } = await start(equip, { store: first.store });
        expect([issues, await issuesOf(saves.saveAsync("b"))]).toEqual([[], []]);
        const named = expect.stringContaining(`${kind} "hunt", which this load has left running`);
        expect(await issuesOf(saves.loadAsync("a"))).toEqual(ends ? [] : [named]);
    }
});

test.each([false, true])("a timeout of a create is named only if its instance has no dispose (%s)", async (has) => {
    const equip = () => (setTimeout(function warmUp() {}, 500), has && { dispose() {} });
    const first = await start(equip);
    first.add();
    await ok(first.saves.saveAsync("a"));
    const { saves } = await start(equip, { store: first.store });
    expect(await issuesOf(saves.loadAsync("a"))).toEqual(has ? [] : [expect.stringContaining('"warmUp"')]);
});

describe.each([false, true])("a timer whose handle is in a field (as a number: %s)", (isNumber) => {
    async function reload(change) {
        const [fire, set] = [jest.fn(), setInterval];
        jest.spyOn(globalThis, "setInterval").mockImplementation((run: any, ms): any =>
            isNumber ? Number(set(run, ms)) : set(run, ms),
        );
        const equip = () => ((gun: any) => ({ gun, shots: Math.floor(gun) }))(setInterval(fire, 50));
        const first = await start(equip);
        const ship = Object.assign(first.add(), { shots: 3 });
        clearInterval(ship.gun);
        change(ship);
        await ok(first.saves.saveAsync("a"));
        const { ships, issues } = await start(equip, { store: first.store });
        expect([issues, ships[0].shots]).toEqual([[], 3]);
        return { ship: ships[0], countShots: () => (jest.advanceTimersByTime(100), fire.mock.calls.length) };
    }
    afterEach(() => void jest.restoreAllMocks());

    test("can still be cleared after a load", async () => {
        const { ship, countShots } = await reload(() => {});
        expect(countShots()).toBe(2);
        clearInterval(ship.gun);
        expect(countShots()).toBe(2);
    });

    test("is cleared if play had emptied the field", async () => {
        const { ship, countShots } = await reload((each) => (each.gun = null));
        expect([ship.gun, countShots()]).toEqual([null, 0]);
    });
});

test("an observer of physics steps is named also if no frame has added it, unless it came with the start", async () => {
    const { game, scene } = await start(() => {}, { physics: true });
    scene.onBeforePhysicsObservable.add(function hud() {});
    render(scene);
    scene.onBeforePhysicsObservable.add(function hunt() {});
    expect(await issuesOf(game.startNewGameAsync())).toEqual([expect.stringContaining('the observer "hunt", which')]);
});

test("the place of a node with a body is its own", async () => {
    const equip = ({ mesh }, scene) => void new PhysicsAggregate(mesh, PhysicsShapeType.BOX, { mass: 1 }, scene);
    const { scene, saves, add } = await start(equip, { physics: true });
    add().mesh.physicsBody.setAngularVelocity(Vector3.Up());
    render(scene, 3);
    await ok(saves.saveAsync("a"));
    expect(await issuesOf(saves.loadAsync("a"))).toEqual([]);
});

test("the observers of a held trail and of a held node's behavior are not named", async () => {
    const { saves, add } = await start(({ mesh }, scene) => {
        mesh.addBehavior(new PointerDragBehavior(), true);
        return { trail: new TrailMesh("trail", mesh, scene) };
    });
    add();
    expect(await issuesOf(saves.saveAsync("a"))).toEqual([]);
    expect(await issuesOf(saves.loadAsync("a"))).toEqual([]);
});

test("a quaternion that rotate makes in a create is the node's own", async () => {
    const equip = ({ mesh }) => void mesh.rotate(Vector3.Up(), Math.random());
    const { saves, ships, add } = await start(equip);
    const saved = add().mesh.rotationQuaternion.asArray();
    await ok(saves.saveAsync("a"));
    expect(await issuesOf(saves.loadAsync("a"))).toEqual([]);
    expect(ships[0].mesh.rotationQuaternion.asArray()).toEqual(saved);
});

describe("the GUI", () => {
    const createGui = (scene, name = "hud") => AdvancedDynamicTexture.CreateFullscreenUI(name, true, scene);
    const guiOf = (scene) => scene.getTextureByName("hud") ?? createGui(scene);
    const addLabel = (scene, name) => guiOf(scene).addControl(new TextBlock(name, "full")).getControlByName(name);
    const textsOf = (scene) => guiOf(scene).rootContainer.children.map(({ text }) => text);

    test("has no observer or caret that a save names", async () => {
        const { scene, saves, inFrame } = await start(() => {}, { filter: ({ name }) => name !== "hud" });
        const field = new InputText("name");
        inFrame(() => Object.assign(createGui(scene).addControl(field), { _focusedControl: field }));
        Object.assign(field, { _isFocused: true });
        inFrame(() => guiOf(scene)._checkUpdate(scene.activeCamera));
        expect(field).toHaveProperty("_blinkTimeout", expect.anything());
        expect(await issuesOf(saves.saveAsync("a"))).toEqual([]);
    });

    test("gets back what a held label shows, and loses the labels of nodes that have gone", async () => {
        const equip = ({ mesh }, scene) => {
            const label = new TextBlock("health", "full");
            guiOf(scene).addControl(label);
            label.linkWithMesh(mesh);
            return { label };
        };
        const first = await start(equip);
        first.add().label.text = "hurt";
        await ok(first.saves.saveAsync("a"));
        first.add();
        expect(await issuesOf(first.saves.loadAsync("a"))).toEqual([]);
        const second = await start(equip, { store: first.store });
        expect([first, second].map(({ scene }) => textsOf(scene))).toEqual([["hurt"], ["hurt"]]);
    });

    test("gets back what play has made a built label show, and follows the build in the rest", async () => {
        const build = async (store, title) => {
            const session = createGame({ store });
            const hud = { clock: new TextBlock("clock", "11:00"), rows: [new TextBlock("title", title)] };
            SaveAll(session.scene, { state: { hud } });
            expect(await issuesOf(session.game.continueAsync())).toEqual([]);
            return { ...session, hud, read: () => [hud.clock.text, hud.rows[0].text, hud.rows[0].isVisible] };
        };
        const { game, saves, store, hud, read } = await build(undefined, "Lanterns");
        hud.clock.text = "11:01";
        expect(await issuesOf(saves.saveAsync("a"))).toEqual([]);
        hud.clock.text = "11:02";
        hud.rows[0].isVisible = false;
        expect(await issuesOf(saves.loadAsync("a"))).toEqual([]);
        expect(read()).toEqual(["11:01", "Lanterns", true]);
        expect((await build(store, "Laternen")).read()).toEqual(["11:01", "Laternen", true]);
        await ok(game.startNewGameAsync());
        expect(read()).toEqual(["11:00", "Lanterns", true]);
    });

    test("gets back what the controls in a held one show", async () => {
        const equip = (_, scene) => {
            const bar = new Rectangle("bar").addControl(new TextBlock("health", "full"));
            guiOf(scene).addControl(bar);
            return { bar };
        };
        const first = await start(equip);
        first.add().bar.children[0].text = "hurt";
        expect(await issuesOf(first.saves.saveAsync("a"))).toEqual([]);
        const { ships, issues } = await start(equip, { store: first.store });
        expect([ships[0].bar.children[0].text, issues]).toEqual(["hurt", []]);
    });

    test.each<[string, any]>([
        ["changed", (label) => (label.text = "hurt")],
        ["removed", (label) => label.dispose()],
        ["added", (label) => label.parent.addControl(new Rectangle("score").addControl(new TextBlock("inner")))],
    ])("has a control named that play has %s, unless a filter leaves it out", async (_, change) => {
        for (const skipped of ["", "score", "hud"]) {
            const build = (scene) => ["title", "score"].forEach((name) => addLabel(scene, name));
            const { scene, saves } = await start(() => {}, { build, filter: ({ name }) => name !== skipped });
            expect(await issuesOf(saves.saveAsync("a"))).toEqual([]);
            change(guiOf(scene).getControlByName("score"));
            const named = (how) =>
                skipped ? [] : [expect.stringContaining(`changed "score" of the GUI, which ${how}`)];
            expect(await issuesOf(saves.saveAsync("b"))).toEqual(named("no save holds"));
            expect(await issuesOf(saves.loadAsync("a"))).toEqual(named("this load has left"));
        }
    });

    test("has no control named that the state holds, or that is a state", async () => {
        const build = (scene) => ({ score: (addLabel(scene, "lives"), addLabel(scene, "score")) });
        const { scene, saves } = await start(() => {}, { build });
        saves.register({ id: "lives", state: guiOf(scene).getControlByName("lives"), fields: ["text"] });
        guiOf(scene).rootContainer.children.forEach((label) => (label.text = "less"));
        expect([await issuesOf(saves.saveAsync("a")), await issuesOf(saves.loadAsync("a"))]).toEqual([[], []]);
    });

    test("keeps a label that instances share", async () => {
        const equip = (_, scene) => ({ score: guiOf(scene).getControlByName("score") ?? addLabel(scene, "score") });
        const { game, scene, saves, add } = await start(equip);
        add();
        await ok(saves.saveAsync("a"));
        expect(await issuesOf(saves.loadAsync("a"))).toEqual([]);
        await ok(game.startNewGameAsync());
        expect(textsOf(scene)).toEqual(["full"]);
    });

    test.each<[string, any]>([
        ["label", (scene) => addLabel(scene, "own")],
        ["texture", (scene) => createGui(scene, "own")],
    ])("has a held %s named if it outlasts its instance", async (_, create) => {
        for (const ends of [false, true]) {
            const { game, add } = await start((ship, scene) => ({
                own: create(scene),
                dispose: () => ends && ship.own.dispose(),
            }));
            add();
            const named = expect.stringContaining('held "own" of the GUI, which stays');
            expect(await issuesOf(game.startNewGameAsync())).toEqual(ends ? [] : [named]);
        }
    });
});
