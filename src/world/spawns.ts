import type { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkVector, describe } from "../common/checks.js";
import { readTransform, teleport } from "../motion/place.js";
import { readVelocity, writeVelocity } from "../motion/velocity.js";
import { storeValue } from "../values/freeValues.js";
import { entries, type Entry } from "../snapshot/entry.js";
import { keyOf, type OwnerFacts } from "../snapshot/facts.js";
import { contentOwners, Owner } from "../snapshot/owner.js";
import { SaveBehavior } from "../snapshot/saveBehavior.js";
import type { Adoption } from "./adoption.js";
import { checkContent } from "./content.js";
import type { Ownership } from "./ownership.js";
import type { Stage } from "./stage.js";

/** Builds an object for `world.spawn`, and again for a load, from the `args` that it was spawned with. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each prefab declares its own arguments
export type Prefab = (scene: Scene, args: any) => TransformNode;

/** How and where to spawn. */
export interface ISpawnOptions {
    /** Any value that a save can hold. It is saved, and given to the prefab again by a load. */
    args?: unknown;
    /** In the world. Default: where the prefab put it. */
    position?: Vector3;
    /** Default: as the prefab turned it. */
    rotation?: Quaternion;
}

/** A spawned object that is in the scene. */
export interface ISpawn {
    readonly owner: Owner;
    readonly root: TransformNode;
    readonly rootEntry: Entry;
    /** Set when a map's builder made it: that map, and the key that it has each time the map opens. */
    design?: { readonly map: Nullable<string>; readonly key: string };
    /** Made by the builder of a map that has not been given its saved state yet. */
    isFromBuilder: boolean;
}

/** Makes spawned objects, and knows those that are in the scene. */
export class Spawns {
    /** By section key, oldest first. */
    public readonly live = new Map<string, ISpawn>();
    /** While a map builds: the scene that it builds in, and how many of each prefab it has spawned. */
    public mapBuild: Nullable<{ scene(): Scene; counts: Map<string, number> }> = null;
    // Ids never repeat between sessions, since part saves of different sessions are merged.
    private readonly _session = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
    private _count = 0;

    public constructor(
        private readonly _stage: Stage,
        private readonly _ownership: Ownership,
        private readonly _adoption: Adoption,
        public readonly prefabs: ReadonlyMap<string, Prefab>,
        private readonly _onSpawned: (spawn: ISpawn) => void,
    ) {}

    public spawn(prefab: string, { args, position, rotation }: ISpawnOptions = {}): TransformNode {
        if (!this.prefabs.has(prefab)) {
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
        const outer = this._ownership.builds.current;
        if (outer) {
            const root = this._make(prefab, args, place);
            outer.extras.push(root);
            return root;
        }
        this._ownership.sort();
        const { value, marks } = storeValue(args, `${prefab}'s args`, this._stage.references().values);
        const stored = args === undefined ? {} : { args: value, argsMarks: marks };
        const design = this._nextDesign(prefab);
        const key =
            design && !this.live.has(design.key) ? design.key : keyOf("spawn", `${this._session}-${this._count++}`);
        const spawn = this.build(key, { kind: "spawn", prefab, ...stored }, args, place);
        this._onSpawned(spawn);
        spawn.design = design;
        spawn.isFromBuilder = design !== undefined;
        return spawn.root;
    }

    /** Runs a prefab and adopts what it made, after `place` has had it. Throws what the prefab throws. */
    public build(key: string, facts: OwnerFacts, args: unknown, place: (root: TransformNode) => void): ISpawn {
        const owner = new Owner(key, facts);
        const build = this._ownership.builds.begin(this._scene());
        try {
            const root = build.run(() => this._make(facts.prefab!, args, place));
            this._adoption.adopt(owner, root, build);
            const rootEntry = entries.get(root)!;
            const start = rootEntry.savesPlace ? {} : { start: readTransform(root) };
            owner.facts = { ...facts, ...start, root: rootEntry.id };
            const spawn = { owner, root, rootEntry, isFromBuilder: false };
            this.live.set(key, spawn);
            return spawn;
        } finally {
            build.end();
        }
    }

    /** The spawn whose root an entry is. */
    public rootedAt(entry: Entry): ISpawn | undefined {
        const spawn = entry.owner ? this.live.get(entry.owner.key) : undefined;
        return spawn?.rootEntry === entry ? spawn : undefined;
    }

    /** The outermost spawned object that a spawn rides on, or its own root: the two come and go together. */
    public carrierOf({ root }: ISpawn): TransformNode {
        let carrier = root;
        for (let each = root.parent; each; each = each.parent) {
            carrier = this.live.get(contentOwners.get(each)?.key ?? "")?.root ?? carrier;
        }
        return carrier;
    }

    /** Disposes of a spawn. Its records stay if they stand. */
    public close(spawn: ISpawn): void {
        this.live.delete(spawn.owner.key);
        this._adoption.close(spawn.owner);
    }

    /** The game has disposed of a spawn's root, or taken its behavior: it is in no later save. */
    public onRootLeft(spawn: ISpawn): void {
        this.live.delete(spawn.owner.key);
        this._stage.ledger.sections.delete(spawn.owner.key);
        this._adoption.forget(spawn.owner);
    }

    private _scene(): Scene {
        return this.mapBuild?.scene() ?? this._stage.scene;
    }

    private _make(prefab: string, args: unknown, place: (root: TransformNode) => void): TransformNode {
        const scene = this._scene();
        const root = this.prefabs.get(prefab)!(scene, args);
        check(root instanceof TransformNode, `What the prefab "${prefab}" returns`, "a TransformNode", root);
        checkContent(root, scene);
        place(root);
        if (!SaveBehavior.Get(root)) {
            root.addBehavior(new SaveBehavior(), true);
        }
        return root;
    }

    // What a builder spawns has the same key each time, so that it takes its own record rather than meet a twin.
    private _nextDesign(prefab: string): ISpawn["design"] {
        const { map } = this._stage;
        const counts = this.mapBuild?.counts;
        counts?.set(prefab, (counts.get(prefab) ?? 0) + 1);
        return counts && { map, key: keyOf("spawn", JSON.stringify([map, prefab, counts.get(prefab)])) };
    }
}
