import type { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkVector, describe } from "../common/checks.js";
import { messageOf } from "../common/issues.js";
import { parentOf } from "../motion/bones.js";
import { readTransform, teleport, writeTransform } from "../motion/place.js";
import { readVelocity, writeVelocity } from "../motion/velocity.js";
import { checkContent } from "../state/content.js";
import { entries, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { argsFields, argsOf, keyOf, type OwnerMetadata } from "../state/metadata.js";
import { contentOwners, Owner } from "../state/owner.js";
import type { References } from "../state/references.js";
import { SaveBehavior } from "../state/saveBehavior.js";
import { reviveValue, storeValue } from "../values/freeValues.js";
import type { Maps } from "./maps.js";

/** Builds an object for `world.spawn`, and again for a load, from the `args` that it was spawned with. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each prefab declares its own arguments
export type Prefab = (scene: Scene, args: any) => TransformNode;

/** How and where to spawn. */
export interface ISpawnOptions {
    /** Any value that a save can hold. It is saved, and given to the prefab again by a load. */
    args?: unknown;
    /** The world position. Default: where the prefab put it. */
    position?: Vector3;
    /** The root's rotation. Default: as the prefab turned it. */
    rotation?: Quaternion;
}

/** A spawned object that is in the scene. */
export interface ISpawn {
    readonly owner: Owner;
    readonly root: TransformNode;
    readonly rootEntry: Entry;
    /** Whether a map's builder made it, until that map has been given its state. */
    isJustBuilt: boolean;
    /** Set when a map's builder made it: that map, and the key that it has each time the map opens. */
    built?: { readonly map: Nullable<string>; readonly key: string };
}

/** Makes spawned objects, and knows those that are in the scene. */
export class Spawns {
    /** By section key, oldest first. */
    private readonly _live = new Map<string, ISpawn>();
    /** How many of each prefab a map's builder has spawned. */
    private readonly _builderCounts = new WeakMap<Owner, Map<string, number>>();
    // Keys never repeat between sessions, since part saves of different sessions are merged.
    private readonly _session = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
    private _count = 0;
    /** How many calls that add a player are on the stack. */
    private _joinDepth = 0;

    public constructor(
        private readonly _state: GameState,
        private readonly _maps: Maps,
        private readonly _prefabs: ReadonlyMap<string, Prefab>,
        private readonly _onSpawned: (spawn: ISpawn) => void,
    ) {}

    public get(key: string): ISpawn | undefined {
        return this._live.get(key);
    }

    public all(): ISpawn[] {
        return [...this._live.values()];
    }

    /** The spawn whose content holds a node. */
    public holding(node: Node): ISpawn | undefined {
        return this._live.get(contentOwners.get(node)?.key ?? "");
    }

    /** The outermost spawned object that a spawn rides on, or its own root: the two come and go together. */
    public carrierOf({ root }: ISpawn): TransformNode {
        let carrier = root;
        for (let each = parentOf(root); each; each = parentOf(each)) {
            carrier = this.holding(each)?.root ?? carrier;
        }
        return carrier;
    }

    /** Runs the adding of a player. What is spawned in it is that player's, even while a map is being built. */
    public whileJoining(join: () => void): void {
        this._joinDepth++;
        try {
            join();
        } finally {
            this._joinDepth--;
        }
    }

    public spawn(prefab: string, { args, position, rotation }: ISpawnOptions = {}): TransformNode {
        if (!this._prefabs.has(prefab)) {
            throw new Error(`There is no prefab ${describe(prefab)}. Add it to the option prefabs.`);
        }
        if (position) {
            checkVector("position", position);
        }
        const place = (root: TransformNode): void => {
            if (position || rotation) {
                const velocity = readVelocity(root);
                teleport(root, position ?? root.getAbsolutePosition().clone(), rotation);
                writeVelocity(root, velocity);
            }
        };
        // A prefab or a cell's loader spawns this again whenever it runs, so it is that one's content.
        const outer = this._state.owners.builds.current;
        if (outer) {
            const root = this._make(prefab, args, outer.scene, place);
            outer.spawned.push(root);
            return root;
        }
        const stored = storeValue(args, `${prefab}'s args`, this._state.beginCapture("strict").references);
        const { builderScene } = this._maps;
        const isFromJoin = this._joinDepth > 0;
        const built = builderScene && !isFromJoin ? this._nextOfBuilder(prefab) : undefined;
        const key = built && !this._live.has(built.key) ? built.key : this._newKey();
        const metadata = { kind: "spawn", prefab, ...argsFields(stored), ...(isFromJoin && { isFromJoin }) } as const;
        const spawn = this._build(key, metadata, args, built ? builderScene! : this._scene(), place);
        Object.assign(spawn, { isJustBuilt: built !== undefined, built });
        this._onSpawned(spawn);
        return spawn.root;
    }

    /** Builds a pending spawn again, for it to take its records. If that fails, they stay pending. */
    public respawn(key: string, references: References): ISpawn | undefined {
        const { pending } = this._state;
        const metadata = pending.metadataOf(key)!;
        const { prefab, root, start } = metadata;
        if (!this._prefabs.has(prefab!)) {
            const message = `The save has a "${prefab}", but the game has no such prefab.`;
            return void references.report({ code: "missingPrefab", message });
        }
        try {
            const args = reviveValue(argsOf(metadata), `${prefab}'s args`, references);
            const spawn = this._build(
                key,
                metadata,
                args,
                this._scene(),
                (node) => start && writeTransform(node, start),
            );
            // The prefab may name its root differently than it did when this was saved.
            const { id } = spawn.rootEntry;
            if (id !== root) {
                pending.putRecord(key, metadata, { ...pending.take(key, root!)!, id });
                pending.setMetadata(key, { ...metadata, root: id });
            }
            return spawn;
        } catch (error) {
            const message = `The prefab "${prefab}" threw: ${messageOf(error)}`;
            return void references.report({ code: "callbackFailed", message });
        }
    }

    /** Gives a spawn `key` if that is free, and otherwise a new one. */
    public rekey(spawn: ISpawn, key?: string): void {
        this._live.delete(spawn.owner.key);
        this._state.owners.rekey(spawn.owner, key === undefined || this._live.has(key) ? this._newKey() : key);
        this._live.set(spawn.owner.key, spawn);
    }

    /** Stops tracking spawns, and returns their owners for the caller to close. Pending records stay. */
    public remove(spawns: readonly ISpawn[]): Owner[] {
        return spawns.filter(({ owner }) => this._live.delete(owner.key)).map(({ owner }) => owner);
    }

    /** Between maps the scene on screen may be about to go, so the game's own is the safe one. */
    private _scene(): Scene {
        return this._maps.isBetweenMaps && this._maps.phase !== "built" ? this._maps.homeScene : this._maps.scene;
    }

    /** Runs a prefab and adopts what it made, after `place` has had it. Throws what the prefab throws. */
    private _build(
        key: string,
        metadata: OwnerMetadata,
        args: unknown,
        scene: Scene,
        place: (root: TransformNode) => void,
    ): ISpawn {
        const { owners, settings } = this._state;
        const owner = new Owner(key, { ...metadata, built: undefined }, settings.changesOnly);
        const build = owners.builds.begin(scene);
        try {
            const root = build.run(() => this._make(metadata.prefab!, args, scene, place));
            owners.adopt(owner, root, build);
            const rootEntry = entries.get(root)!;
            const start = rootEntry.savesPlace ? {} : { start: readTransform(root) };
            owner.metadata = { ...owner.metadata, ...start, root: rootEntry.id };
            const spawn: ISpawn = { owner, root, rootEntry, isJustBuilt: false };
            this._live.set(key, spawn);
            return spawn;
        } finally {
            build.end();
        }
    }

    private _make(prefab: string, args: unknown, scene: Scene, place: (root: TransformNode) => void): TransformNode {
        const root = this._prefabs.get(prefab)!(scene, args);
        check(root instanceof TransformNode, `What the prefab "${prefab}" returns`, "a TransformNode", root);
        checkContent(root, scene);
        place(root);
        if (!SaveBehavior.Get(root)) {
            root.addBehavior(new SaveBehavior(), true);
        }
        return root;
    }

    private _newKey(): string {
        return keyOf("spawn", `${this._session}-${this._count++}`);
    }

    // What a builder spawns has the same key each time, so that it takes its own record rather than meet a copy.
    private _nextOfBuilder(prefab: string): ISpawn["built"] {
        const { map, owner } = this._maps;
        const counts = this._builderCounts.get(owner) ?? new Map<string, number>();
        this._builderCounts.set(owner, counts.set(prefab, (counts.get(prefab) ?? 0) + 1));
        return { map, key: keyOf("spawn", JSON.stringify([map, prefab, counts.get(prefab)])) };
    }
}
