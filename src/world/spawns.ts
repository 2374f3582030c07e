import { type Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { type AsyncSteps, isThenable } from "../common/asyncSteps.js";
import { check, checkVector, describe } from "../common/checks.js";
import { parentOf } from "../motion/bones.js";
import { readTransform, teleport } from "../motion/place.js";
import { readVelocity, writeVelocity } from "../motion/velocity.js";
import type { IBuild } from "../state/builds.js";
import { checkContent, dependentsOf, isContent, newerNodesIn } from "../state/content.js";
import { entries, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { argsFields, keyOf, type OwnerMetadata } from "../state/metadata.js";
import { spawnedAs } from "../state/namesakes.js";
import { contentOwners, mayBeTemplate, Owner } from "../state/owner.js";
import { SaveBehavior } from "../state/saveBehavior.js";
import { storeValue } from "../values/freeValues.js";
import { hashValue, NoValue } from "../values/storedData.js";
import { copyInitial } from "../values/walker.js";
import type { Maps } from "./maps.js";
import { type ArgsObjects, SpawnArgs } from "./spawnArgs.js";

/**
 * Builds an object for `world.spawn`, and again for a load, from the `args` that it was spawned with. One that returns a
 * promise needs `spawnAsync`. A load waits for it: the world is not ready, and saves keep its record meanwhile.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each prefab declares its own arguments
export type Prefab = (scene: Scene, args: any) => TransformNode | Promise<TransformNode>;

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
    /** Set when a map's builder made it: that map, the key that it has each time the map opens, and its turn in its prefab. */
    built?: { readonly map: Nullable<string>; readonly key: string; readonly count: number };
}

/** Makes spawned objects, and knows those that are in the scene. */
export class Spawns {
    public readonly args: SpawnArgs;
    /** By section key, oldest first. */
    private readonly _live = new Map<string, ISpawn>();

    /** Each prefab with the name of each node that it has made outside its root, without numbers. */
    private readonly _looseNames = new Set<string>();
    /** How many of each prefab a map's builder has spawned. */
    private readonly _builderCounts = new WeakMap<Owner, Map<string, number>>();
    // Keys never repeat between sessions, since part saves of different sessions are merged.
    private readonly _session = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
    private _count = 0;
    /** How many calls that add a player are on the stack. */
    private _joinDepth = 0;
    private _isDisposed = false;

    /** Rises whenever a load or a new game replaces the world. */
    public epoch = 0;

    public constructor(
        private readonly _state: GameState,
        private readonly _maps: Maps,
        public readonly prefabs: ReadonlyMap<string, Prefab>,
        private readonly _onSpawned: (spawn: ISpawn) => void,
    ) {
        this.args = new SpawnArgs(_state);
    }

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

    /** The prefab may return a promise only if it `mayWait`. */
    public *spawn(prefab: string, options: ISpawnOptions | undefined, mayWait: boolean): AsyncSteps<TransformNode> {
        // A prefab or a cell's loader spawns this again whenever it runs, so it is that one's content.
        const { builds, sweeper } = this._state.owners;
        const outer = builds.current ?? sweeper?.doubts.originsIn(this._maps.builderScene ?? this.scene()).current;
        if (outer) {
            return yield* this.spawnWithin(prefab, options, outer, mayWait);
        }
        const place = this._check(prefab, options);
        const objects: ArgsObjects = new Map();
        const stored = storeValue(
            options?.args,
            `${prefab}'s args`,
            this._state.beginCapture("strict").references,
            objects,
        );
        const { builderScene, owner: mapOwner } = this._maps;
        const { epoch } = this;
        const isFromJoin = this._joinDepth > 0;
        const built = builderScene && !isFromJoin ? this._nextOfBuilder(prefab) : undefined;
        const metadata = { kind: "spawn", prefab, ...argsFields(stored), ...(isFromJoin && { isFromJoin }) } as const;
        const keyNow = (): string | undefined => {
            const isCurrent =
                !mayWait ||
                isFromJoin ||
                (mapOwner === this._maps.owner && (built ? !mapOwner.isClosed : epoch === this.epoch));
            return !isCurrent ? undefined : built && !this._live.has(built.key) ? built.key : this._newKey();
        };
        const spawn = yield* this.build(
            keyNow,
            metadata,
            options?.args,
            built ? builderScene! : this.scene(),
            place,
            mayWait,
        );
        if (!spawn) {
            throw new Error(
                `The "${prefab}" was disposed, since a load, travel or new game came while its prefab ran.`,
            );
        }
        Object.assign(spawn, { isJustBuilt: built !== undefined && this._maps.isBetweenMaps, built });
        this.args.add(spawn.owner, objects);
        this._onSpawned(spawn);
        return spawn.root;
    }

    /** Runs a prefab as part of the content of `build`. */
    public *spawnWithin(
        prefab: string,
        options: ISpawnOptions | undefined,
        build: IBuild,
        mayWait: boolean,
    ): AsyncSteps<TransformNode> {
        const place = this._check(prefab, options);
        const root = yield* this._make(prefab, options?.args, build, place, mayWait);
        const args = copyInitial(() => options?.args, { types: this._state.settings.types }) ?? NoValue;
        spawnedAs.set(root, { id: root.id, hash: hashValue(args, hashValue({ value: prefab })) });
        build.spawned.push(root);
        return root;
    }

    /** Gives a spawn `key` if that is free, and otherwise a new one. */
    public rekey(spawn: ISpawn, key?: string): void {
        this._live.delete(spawn.owner.key);
        this._state.owners.rekey(spawn.owner, key === undefined || this._live.has(key) ? this._newKey() : key);
        this._live.set(spawn.owner.key, spawn);
    }

    /** Stops tracking spawns, and returns their owners for the caller to close. Pending records stay. */
    public remove(spawns: readonly ISpawn[]): Owner[] {
        return spawns
            .filter(({ owner }) => this._live.get(owner.key)?.owner === owner && this._live.delete(owner.key))
            .map(({ owner }) => (this.args.byOwner.delete(owner), owner));
    }

    /** What async prefabs return from now on is disposed. */
    public dispose(): void {
        this._isDisposed = true;
    }

    /** Between maps the scene on screen may be about to go, so the game's own is the safe one. */
    public scene(): Scene {
        return this._maps.isBetweenMaps && this._maps.phase !== "built" ? this._maps.homeScene : this._maps.scene;
    }

    /** Throws on bad arguments. Returns what puts the root where they say. */
    private _check(prefab: string, { position, rotation }: ISpawnOptions = {}): (root: TransformNode) => void {
        if (!this.prefabs.has(prefab)) {
            throw new Error(`There is no prefab ${describe(prefab)}. Add it to the option prefabs.`);
        }
        // Copies, since the game may use its own again while an async prefab runs.
        const at = position && Vector3.FromArray([checkVector("position", position).x, position.y, position.z]);
        const turn = rotation?.clone();
        return (root) => {
            if (at || turn) {
                const velocity = readVelocity(root);
                teleport(root, at ?? root.getAbsolutePosition().clone(), turn);
                writeVelocity(root, velocity);
            }
        };
    }

    /**
     * Runs a prefab and adopts what it made, after `place` has had it. Throws what the prefab throws. If `keyNow` then
     * gives no key, the spawn is no longer wanted, and is disposed.
     */
    public *build(
        keyNow: () => string | undefined,
        metadata: OwnerMetadata,
        args: unknown,
        scene: Scene,
        place: (root: TransformNode) => void,
        mayWait: boolean,
    ): AsyncSteps<ISpawn | undefined> {
        const { owners, settings } = this._state;
        const build = owners.builds.begin(scene);
        try {
            const root = yield* this._make(metadata.prefab!, args, build, place, mayWait);
            const key = this._isDisposed ? undefined : keyNow();
            if (key === undefined) {
                return void owners.discard(root, build);
            }
            const owner = new Owner(key, metadata, settings.changesOnly);
            owners.adopt(owner, root, build);
            const rootEntry = entries.get(root)!;
            const start = rootEntry.savesPlace ? {} : { start: readTransform(root) };
            // Saying where it is now spares the first capture from copying this.
            const where = metadata.player === undefined &&
                metadata.map === undefined &&
                !this._maps.isBetweenMaps && { map: this._maps.map };
            owner.metadata = { ...owner.metadata, ...where, ...start, root: rootEntry.id };
            const spawn: ISpawn = { owner, root, rootEntry, isJustBuilt: false };
            this._live.set(key, spawn);

            return spawn;
        } finally {
            build.end();
        }
    }

    /** Returns the root, and adds the nodes that the prefab is known to have made outside it to the build's `spawned`. */
    private *_make(
        prefab: string,
        args: unknown,
        build: IBuild,
        place: (root: TransformNode) => void,
        mayWait: boolean,
    ): AsyncSteps<TransformNode> {
        const { scene } = build;
        const firstUniqueId = scene.getUniqueId();
        const run = this.prefabs.get(prefab)!;
        const result = build.run(() => run(scene, args));
        const made = newerNodesIn(scene, firstUniqueId);
        if (!mayWait && isThenable(result)) {
            result.then(
                (late) => isContent(late) && this._state.owners.discard(late, build),
                () => undefined,
            );
            throw new Error(`The prefab "${prefab}" returns a promise, so call spawnAsync for it.`);
        }

        const origins = isThenable(result) ? this._state.owners.sweeper?.doubts.originsIn(scene) : undefined;
        const root: unknown = yield origins?.trace(result as Promise<unknown>, run.name, build, made) ?? result;
        check(root instanceof TransformNode, `What the prefab "${prefab}" returns`, "a TransformNode", root);
        checkContent(root, scene);
        place(root);
        if (!SaveBehavior.Get(root)) {
            root.addBehavior(new SaveBehavior(), true);
        }
        // What the root hangs on or is made from is there for later spawns too.
        const isShared = (node: Node): boolean =>
            [node, ...node.getDescendants()].some((each) => each === root || dependentsOf(each).length > 0);
        const isTop = (node: Node): boolean => !node.parent || node.parent.uniqueId < firstUniqueId;
        const isLoose = (node: Node): boolean =>
            isTop(node) &&
            !node.isDisposed() &&
            !contentOwners.has(node) &&
            !build.spawned.includes(node) &&
            !isShared(node);
        const loose = made.filter(isLoose);
        const nameOf = ({ name }: Node): string => `${prefab} ${name}`.replace(/\d+/g, "");
        loose.forEach((node) => this._looseNames.has(nameOf(node)) || mayBeTemplate.add(node));
        loose.forEach((node) => this._looseNames.add(nameOf(node)));
        build.spawned.push(...loose);
        return root;
    }

    private _newKey(): string {
        return keyOf("spawn", `${this._session}-${this._count++}`);
    }

    // What a builder spawns has the same key each time, so that it takes its own record rather than meet a copy.
    private _nextOfBuilder(prefab: string): ISpawn["built"] {
        const { map, owner } = this._maps;
        const counts = this._builderCounts.get(owner) ?? new Map<string, number>();
        const count = (counts.get(prefab) ?? 0) + 1;
        this._builderCounts.set(owner, counts.set(prefab, count));
        return { map, count, key: keyOf("spawn", JSON.stringify([map, prefab, count])) };
    }
}
