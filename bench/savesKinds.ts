// The kinds of game that saves.bench.ts measures beside its 10,000 marked objects, each with the code that would save
// and load the same data by hand. They run in Node and in a page alike.
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Physics/joinedPhysicsEngineComponent.js";
import { PhysicsMotionType, PhysicsPrestepType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { PhysicsShapeSphere } from "@babylonjs/core/Physics/v2/physicsShape.js";
import { HavokPlugin } from "@babylonjs/core/Physics/v2/Plugins/havokPlugin.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, type ISaveStore, SaveAll, SaveBehavior } from "babylon-continuity";

/** A game, with what play does to it and the baseline's way to save and load it. */
export interface IWorld {
    scene: Scene;
    saves: Continuity["saves"];
    checksum(): number;
    moveAll(share?: number): void;
    toJson(): string;
    fromJson(json: string): void;
}

const between = (low: number, high: number) => low + Math.random() * (high - low);
const createState = () => ({ health: 100, isOpen: false, loot: "none" });

function createGame(store: ISaveStore, gameId: string, options = {}) {
    const scene = new Scene(new NullEngine());
    return { scene, game: new Continuity(scene, { gameId, store, thumbnails: { kinds: [] }, ...options }) };
}

/** A world of nodes. `more` reads and writes what each has beside its place. */
function worldOf(
    game: Continuity,
    nodes: any[],
    more: { play(node); read(node): object; write(node, record) },
): IWorld {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    return {
        scene: game.scene,
        saves: game.saves,
        checksum: () => nodes.reduce((sum, node) => sum + node.position.x + (node.metadata?.health ?? 0), 0),
        moveAll(share = 1) {
            for (const node of nodes.slice(0, nodes.length * share)) {
                node.position.set(between(-500, 500), between(0, 50), between(-500, 500));
                more.play(node);
            }
        },
        toJson: () => JSON.stringify(nodes.map(more.read)),
        fromJson(json) {
            for (const record of JSON.parse(json)) {
                const node = byId.get(record.id);
                node.position.fromArray(record.position);
                (node.rotationQuaternion ?? node.rotation).fromArray(record.rotation);
                node.scaling.fromArray(record.scaling);
                node.setEnabled(record.enabled);
                more.write(node, record);
            }
        },
    };
}

const withState = {
    play({ rotation, metadata: state }) {
        rotation.y = between(0, 2 * Math.PI);
        state.health = Math.floor(between(0, 100));
        state.isOpen = Math.random() < 0.5;
        state.loot = ["none", "gold", "sword"][Math.floor(between(0, 3))];
    },
    read: (node) => ({
        id: node.id,
        position: node.position.asArray(),
        rotation: node.rotation.asArray(),
        scaling: node.scaling.asArray(),
        enabled: node.isEnabled(false),
        state: node.metadata,
    }),
    write: (node, record) => Object.assign(node.metadata, record.state),
};

function marked(source: Mesh, id: string) {
    const node = source.createInstance(id);
    node.addBehavior(new SaveBehavior({ state: (node.metadata = createState()) }), true);
    return node;
}

/** Instances with three state fields each. */
export function markedObjects(store: ISaveStore, count = 10_000, options = {}): IWorld {
    const { scene, game } = createGame(store, `${count}`, options);
    const source = CreateBox("crate", {}, scene);
    const nodes = Array.from({ length: count }, (_, index) => marked(source, `crate${index}`));
    return worldOf(game, nodes, withState);
}

/** The same, but each is spawned. The baseline loads into the nodes that are there, as the library does. */
export function spawns(store: ISaveStore): IWorld {
    const { scene, game } = createGame(store, "spawns", { prefabs: { crate: () => marked(source, "crate") } });
    const source = CreateBox("crate", {}, scene);
    const nodes = Array.from({ length: 3000 }, (_, index) =>
        Object.assign(game.world.spawn("crate"), { id: `crate${index}` }),
    );
    return worldOf(game, nodes, {
        ...withState,
        read: (node) => Object.assign(withState.read(node), { prefab: "crate" }),
    });
}

/** Unmarked meshes that share one geometry and 100 materials. A tenth have metadata. */
export function unmarkedMeshes(store: ISaveStore): IWorld {
    const { scene, game } = createGame(store, "meshes");
    const { geometry } = CreateBox("box", {}, scene);
    const materials = Array.from({ length: 100 }, (_, index) => new StandardMaterial(`paint${index}`, scene));
    const byName = new Map(materials.map((material) => [material.name, material]));
    const nodes = Array.from({ length: 10_000 }, (_, index) => {
        const mesh = new Mesh(`box${index}`, scene);
        geometry!.applyToMesh(mesh);
        mesh.material = materials[index % 100];
        mesh.metadata = index % 10 === 0 ? { health: 100, loot: ["key"] } : null;
        return mesh;
    });
    SaveAll(scene);
    return worldOf(game, nodes, {
        play({ rotation, metadata }) {
            rotation.y = between(0, 2 * Math.PI);
            void (metadata && (metadata.health = Math.floor(between(0, 100))));
        },
        read: (mesh) => ({
            id: mesh.id,
            position: mesh.position.asArray(),
            rotation: mesh.rotation.asArray(),
            scaling: mesh.scaling.asArray(),
            enabled: mesh.isEnabled(false),
            isVisible: mesh.isVisible,
            visibility: mesh.visibility,
            checkCollisions: mesh.checkCollisions,
            material: mesh.material.name,
            metadata: mesh.metadata,
        }),
        write(mesh, record) {
            mesh.isVisible = record.isVisible;
            mesh.visibility = record.visibility;
            mesh.checkCollisions = record.checkCollisions;
            mesh.material = byName.get(record.material);
            mesh.metadata = record.metadata;
        },
    });
}

/** Dynamic spheres. The baseline teleports each body as Babylon's documentation says, and sets its velocities. */
export function havokBodies(store: ISaveStore, havok: unknown): IWorld {
    const { scene, game } = createGame(store, "bodies", { hold: { when: "off" } });
    const plugin = new HavokPlugin(true, havok);
    scene.enablePhysics(new Vector3(0, -9.81, 0), plugin);
    const source = CreateBox("ball", {}, scene);
    const shape = new PhysicsShapeSphere(Vector3.Zero(), 0.5, scene);
    const nodes = Array.from({ length: 3000 }, (_, index) => {
        const node = source.createInstance(`ball${index}`);
        node.position.x = 2 * index;
        new PhysicsBody(node, PhysicsMotionType.DYNAMIC, false, scene).shape = shape;
        node.addBehavior(new SaveBehavior(), true);
        return node;
    });
    const teleport = (node) => {
        node.physicsBody.setPrestepType(PhysicsPrestepType.TELEPORT);
        plugin.setPhysicsBodyTransformation(node.physicsBody, node);
        node.physicsBody.setPrestepType(PhysicsPrestepType.DISABLED);
    };
    return worldOf(game, nodes, {
        play(node) {
            teleport(node);
            node.physicsBody.setLinearVelocity(new Vector3(between(-1, 1), between(-1, 1), between(-1, 1)));
        },
        read: (node) => ({
            id: node.id,
            position: node.position.asArray(),
            rotation: node.rotationQuaternion.asArray(),
            scaling: node.scaling.asArray(),
            enabled: node.isEnabled(false),
            linear: node.physicsBody.getLinearVelocity().asArray(),
            angular: node.physicsBody.getAngularVelocity().asArray(),
        }),
        write(node, record) {
            teleport(node);
            node.physicsBody.setLinearVelocity(Vector3.FromArray(record.linear));
            node.physicsBody.setAngularVelocity(Vector3.FromArray(record.angular));
        },
    });
}

/** One `state`, which the baseline gives to `JSON.stringify` as it is. */
function stateWorld(
    store: ISaveStore,
    name: string,
    state: any,
    play: () => void,
    checksum: () => number,
    setUp = () => {},
): IWorld {
    const { scene, game } = createGame(store, name);
    game.saves.register({ id: "state", state });
    setUp();
    // The baseline's objects are dropped, so that the library's next round has those that it left.
    return {
        scene,
        saves: game.saves,
        checksum,
        moveAll: play,
        toJson: () => JSON.stringify(state),
        fromJson: (json) => JSON.parse(json),
    };
}

/** 10,000 units with an object and a list in each. The game is `isBuilt` with them, or else play has made them. */
export function nestedObjects(store: ISaveStore, _havok?: unknown, isBuilt = true): IWorld {
    const create = () =>
        Array.from({ length: 10_000 }, (_, id) => ({
            id,
            name: `unit ${id}`,
            health: 100,
            at: { x: 0, y: 0, z: 0 },
            tags: ["new"],
        }));
    const state = { units: isBuilt ? create() : [] };
    const play = () =>
        state.units.forEach(
            (unit) =>
                ([unit.health, unit.at.x, unit.at.z] = [Math.floor(between(0, 100)), between(0, 500), between(0, 500)]),
        );
    const checksum = () => state.units.reduce((sum, { health, at }) => sum + health + at.x, 0);
    return stateWorld(
        store,
        `nested ${isBuilt}`,
        state,
        play,
        checksum,
        () => void (isBuilt || state.units.push(...create())),
    );
}

export const nestedObjectsOfPlay = (store: ISaveStore) => nestedObjects(store, undefined, false);

/** A text of 2 MB, of which the end changes. */
export function longText(store: ISaveStore): IWorld {
    const words = Array.from({ length: 330_000 }, () => Math.floor(between(1e6, 2e6)).toString(30)).join(" ");
    const state = { text: words };
    return stateWorld(
        store,
        "text",
        state,
        () => (state.text = `${words} ${Math.random()}`),
        () => parseFloat(state.text.slice(words.length)),
    );
}

/** 500,000 numbers, of which one changes. */
export function manyNumbers(store: ISaveStore): IWorld {
    const state = { tiles: Array.from({ length: 500_000 }, () => Math.floor(between(0, 100))) };
    return stateWorld(
        store,
        "numbers",
        state,
        () => state.tiles[250_000]++,
        () => state.tiles[250_000],
    );
}
