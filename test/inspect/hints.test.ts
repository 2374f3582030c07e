// Each hint is followed to the letter: its code is run in a new game, and the difference must then be gone.
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import { TextBlock } from "@babylonjs/gui/2D/controls/textBlock.js";
import { expect, test } from "@jest/globals";
import { SaveAll, SaveBehavior } from "babylon-continuity";
import { ok } from "../support/game.js";
import { createBox } from "../support/scene.js";
import { createRoom, findAsync, namesOf } from "./room.js";

/** The room, with a body, a skeleton and the game's own objects. Its fields are the variables that hints name. */
function createFullRoom(options = {}) {
    const room = createRoom({ physics: true, ...options });
    const { scene, face } = room;
    const rig = new Skeleton("rig", "rig", scene);
    new Bone("arm", rig, null, Matrix.Identity());
    const own = {
        hero: { gold: 0, bag: ["rope"], quests: new Map([["ferry", 0]]), target: null },
        visited: new Set(),
        hud: { label: new TextBlock("label", "0 points") },
    };
    const [crate, camera] = [createBox(scene, "crate", { mass: 1 }), scene.activeCamera];
    new FreeCamera("spare", Vector3.Zero(), scene);
    return { ...room, ...own, watch: own, rig, crate, camera, skin: face.material, SaveAll, SaveBehavior };
}

const linesOf = (hint) => [...hint.matchAll(/`(.*?)`/g)].map(([, line]) => line);
const run = (line, room) => new Function(...Object.keys(room), `return ${line}`)(...Object.values(room));

test.each<[string, (room) => unknown]>([
    ["box position", ({ box }) => box.position.x++],
    ["door rotation", ({ door }) => door.rotate(Vector3.Up(), 1)],
    ["door parent", ({ door, box }) => (door.parent = box)],
    ["door isEnabled", ({ door }) => door.setEnabled(false)],
    ["lamp exists", ({ lamp }) => lamp.dispose()],
    ["opening exists", ({ opening }) => opening.dispose()],
    ["lawn position", ({ lawn }) => lawn.position.y++],
    ["camera position", ({ camera }) => camera.position.y++],
    ["camera fov", ({ camera }) => camera.fov++],
    ["copy isVisible", ({ copy }) => (copy.isVisible = false)],
    ["box isPickable", ({ box }) => (box.isPickable = false)],
    ["box ellipsoid", ({ box }) => box.ellipsoid.x++],
    ["box metadata", ({ box }) => (box.metadata = { hp: 1 })],
    ["box vertices", ({ box }) => box.updateVerticesData("position", new Float32Array(72))],
    ["face material", ({ face, paint }) => (face.material = paint)],
    ["face morphTargets", ({ face }) => (face.morphTargetManager.getTarget(0).influence = 1)],
    ["grass thinInstances.matrixData", ({ grass }) => grass.thinInstanceSetMatrixAt(0, Matrix.Translation(1, 0, 0))],
    ["rope alpha", ({ rope }) => (rope.alpha = 0.5)],
    ['rig bones.get("arm")', ({ rig }) => (rig.bones[0].position = Vector3.Up())],
    ["crate linearVelocity", ({ crate }) => crate.physicsBody.setLinearVelocity(Vector3.Up())],
    ["crate physicsBody.gravityFactor", ({ crate }) => crate.physicsBody.setGravityFactor(2)],
    ["crate physicsBody.mass", ({ crate }) => crate.physicsBody.setMassProperties({ mass: 2 })],
    ["crate physicsBody.linearDamping", ({ crate }) => crate.physicsBody.setLinearDamping(2)],
    ["crate physicsBody.angularDamping", ({ crate }) => crate.physicsBody.setAngularDamping(2)],
    ["crate physicsBody.isTrigger", ({ crate }) => (crate.physicsBody.shape.isTrigger = true)],
    ...["friction", "restitution"].map((field): [string, any] => [
        `crate physicsBody.${field}`,
        ({
            crate: {
                physicsBody: { shape },
            },
        }) => (shape.material = { ...shape.material, [field]: 0.9 }),
    ]),
    ["skin diffuseColor", ({ skin }) => (skin.diffuseColor.r = 0)],
    ["paint plugins.PBRSheenConfiguration.color", ({ paint }) => (paint.sheen.color.r = 0)],
    ["armour subMaterials[0]", ({ armour, rust }) => (armour.subMaterials[0] = rust)],
    ["rust specularPower", ({ rust }) => rust.specularPower++],
    ["paint zOffset", ({ paint }) => (paint.zOffset = 1)],
    ["paint albedoTexture.uOffset", ({ paint }) => (paint.albedoTexture.uOffset = 0.5)],
    ["opening speedRatio", ({ opening }) => (opening.speedRatio = 2)],
    ["lamp intensity", ({ lamp }) => (lamp.intensity = 0)],
    ["smoke isStarted", ({ smoke }) => smoke.start()],
    ["smoke emitRate", ({ smoke }) => smoke.emitRate++],
    ["scene fogDensity", ({ scene }) => (scene.fogDensity = 1)],
    ["scene clearColor", ({ scene }) => (scene.clearColor.r = 1)],
    ["scene imageProcessingConfiguration.exposure", ({ scene }) => (scene.imageProcessingConfiguration.exposure = 2)],
    ["scene physicsGravity", ({ scene }) => scene.getPhysicsEngine().setGravity(Vector3.Up())],
    ["scene activeCamera", ({ scene }) => scene.setActiveCameraByName("spare")],
    ["hero gold", ({ hero }) => hero.gold++],
    ["hero bag[1]", ({ hero }) => hero.bag.push("key")],
    ['hero quests.get("ferry")', ({ hero }) => hero.quests.set("ferry", 1)],
    ['visited has("cave")', ({ visited }) => visited.add("cave")],
    ["hud label.text", ({ hud }) => (hud.label.text = "5 points")],
])("it names %s and nothing else, and each line of the hint mends that", async (name, change) => {
    const check = (room) => findAsync(room.game, () => void change(room), room.watch);
    const differences = await check(createFullRoom());
    expect(namesOf(differences)).toEqual([name]);
    const lines = linesOf(differences[0].hint);
    expect(lines.length).toBeGreaterThan(0);
    for (const line of lines) {
        const room = createFullRoom();
        run(line, room);
        expect([line, await check(room)]).toEqual([line, []]);
    }
});

test("the lines of several hints stand together, beside SaveAll and the game's own handler", async () => {
    const start = () => {
        const room = createFullRoom();
        SaveAll(room.scene);
        room.saves.register({ id: "hero", state: room.hero, fields: ["gold"] });
        const change = () => {
            room.box.receiveShadows = !(room.box.applyFog = false);
            room.hero.gold = room.hero.bag.push("key");
            room.hero.target = room.box;
        };
        return { room, check: () => findAsync(room.game, change, room.watch) };
    };
    const differences = await start().check();
    expect(differences).toHaveLength(4);
    const { room, check } = start();
    differences.forEach(({ hint }) => run(linesOf(hint)[0], room));
    expect([await check(), room.game.validate()]).toEqual([[], []]);
});

test("the hint for a new node mends it, and stands for its children", async () => {
    const rocket = (scene) => (CreateBox("fin", {}, scene).parent = CreateBox("rocket", {}, scene));
    const first = createFullRoom();
    const differences = await findAsync(first.game, () => void rocket(first.scene));
    expect(namesOf(differences)).toEqual(["rocket exists"]);

    const room = createFullRoom({ prefabs: { rocket } });
    expect(await findAsync(room.game, () => void run(linesOf(differences[0].hint)[0], room))).toEqual([]);
});

test("the hints for what a created instance has made and does not hold mend it, and ask for no second SaveAll", async () => {
    const check = async (holds) => {
        class Tower {
            held: unknown[] = [];
            constructor() {
                const made = [CreateBox("arrow", {}, room.scene), new ParticleSystem("flame", 1, room.scene)];
                this.held = holds ? made : [];
            }
        }
        const room = createFullRoom({ types: { Tower: { type: Tower, create: () => new Tower() } } });
        const towers: Tower[] = [];
        SaveAll(room.scene, { state: { towers } });
        await ok(room.game.startNewGameAsync());
        const sold = new Tower();
        void (holds && towers.push(sold));
        return findAsync(room.game, () => {
            towers.pop();
            room.scene.getMeshByName("arrow")!.dispose();
            room.scene.particleSystems.at(-1)!.dispose();
        });
    };
    expect((await check(false)).map(({ id, hint }) => [id, hint])).toEqual([
        ["arrow", expect.stringMatching(/^SaveAll does not cover it.*give the class that holds it a create/)],
        ["flame", expect.stringContaining("keep it in a field")],
    ]);
    expect(await check(true)).toEqual([]);
});

test("the hint for a node that came after SaveAll says so, and mends it", async () => {
    const room = createFullRoom();
    SaveAll(room.scene);
    await ok(room.game.startNewGameAsync());
    const late = createBox(room.scene, "late");
    const change = () => void (late.position.x++, (late.visibility /= 2));
    const hints = (await findAsync(room.game, change)).map(({ hint }) => hint);
    expect(hints).toEqual([expect.stringMatching(/^SaveAll does not cover it/), hints[0]]);
    run(linesOf(hints[0])[0], room);
    expect(await findAsync(room.game, change)).toEqual([]);
});

test("a getter without a setter is told so, and mended by one", async () => {
    class Purse {
        #gold = 0;
        get gold() {
            return this.#gold;
        }
        put(gold) {
            this.#gold = gold;
        }
    }
    const check = ({ game }, purse) => findAsync(game, () => purse.put(5), { purse });
    const [{ hint }] = await check(createFullRoom(), new Purse());
    expect(hint).toContain("Give it a setter");

    Object.defineProperty(Purse.prototype, "gold", { set: Purse.prototype.put });
    const [room, purse] = [createFullRoom(), new Purse()];
    run(linesOf(hint)[0], { ...room, purse });
    expect(await check(room, purse)).toEqual([]);
});

test("the hint for an instance that play made gives its handler and its entry in types", async () => {
    const start = (createOptions: any = () => ({})) => {
        class Rat {
            mesh = CreateBox("rat", {}, room.scene);
        }
        const [room, cellar] = [createFullRoom(createOptions(Rat)), { rats: [] as Rat[] }];
        return {
            ...room,
            cellar,
            check: () => findAsync(room.game, () => void cellar.rats.push(new Rat()), { cellar }),
        };
    };
    const differences = await start().check();
    expect(namesOf(differences)).toEqual(["cellar rats[0]", "rat exists"]);
    expect(differences[1].hint).toContain("save cellar.rats[0].mesh in a state");

    const [handler, type] = linesOf(differences[0].hint);
    const room = start((Rat) => ({ types: run(`{ ${type} }`, { Rat }) }));
    run(handler, room);
    expect([await room.check(), await room.check()]).toEqual([[], []]);
});
