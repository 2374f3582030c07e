// What this folder knows of aspects. They are made in the folder `aspects`, which only games that call `SaveAll` bundle.
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import type { IStoredValue } from "../common/records.js";
import type { Steps } from "../format/steps.js";
import type { ValueBinding } from "../values/binding.js";
import type { TypeRegistry } from "../values/types.js";
import type { ValueCapture } from "../values/valueCapture.js";
import type { Entry } from "./entry.js";
import type { IMake } from "./namesakes.js";
import type { Owner } from "./owner.js";
import type { PendingRecords } from "./pending.js";
import type { References } from "./references.js";
import type { EntryColumns } from "./table.js";

/** What the aspects of a node have read. Nodes that look alike share one. */
export interface IReading {
    /** In the order of its aspects. */
    readonly values: readonly unknown[];
    /**
     * Takes out of a batch of `readings` those whose nodes read otherwise now, or have metadata that the table lacks. The
     * loop is a method so that games without `SaveAll` do not download it.
     */
    dropChanged(
        readings: Nullable<IReading | undefined>[],
        slots: readonly number[],
        start: number,
        table: EntryColumns,
        references: References,
    ): void;
}

/** What an entry saves of its target beside the place and the game's values. A record holds them by name. */
export interface IAspects {
    /** The sections whose objects some references wait for. */
    readonly awaitedSections: Iterable<string>;
    /** The node's `metadata`, if it has or had any. */
    readonly metadata: ValueBinding | undefined;
    /** The same, if it is flat and waits for nothing. */
    readonly flatMetadata: ValueBinding | undefined;
    /** Whether it was small, plain data that play had made all of, when it was last walked. */
    readonly hasMadeMetadata: boolean;
    /** What `capture` gave last, or would give for the built state. */
    readonly last: Fields;
    /** Tells whether `last` still holds, but for metadata that is flat or made. Undefined if only `capture` can. */
    readonly reading: IReading | undefined;
    /** What `reads` compares with to tell that the target has `saved` already; undefined if only `apply` can tell. */
    expect(saved: Fields | undefined): readonly unknown[] | undefined;
    reads(expected: readonly unknown[], references: References): boolean;
    /** The part of `apply` that sets the metadata. */
    applyMetadata(saved: unknown, references: References): void;
    /** Takes the target as it is now for its built state. */
    noteBuilt(types: TypeRegistry | undefined): void;
    /** Adds to the built state what the game has set up since. */
    holdSetUp(): void;
    /** A hash of the built state that goes on from `seed`. */
    hashBuilt(seed: number): number;
    /** The same object for as long as nothing changes. Its field `touched` names those that differ from the built ones. */
    capture(entry: Entry, references: References, values: ValueCapture): Fields;
    /** Sets the aspects of one phase. Those that `saved` lacks go back to their built state. */
    apply(saved: Fields | undefined, phase: "beforePlaces" | "afterPlaces", references: References): void;
    /** Gives references the objects of sections that were just `built`. */
    relink(built: ReadonlySet<string>, references: References): Steps;
}

/** An entry's target that is no node, such as a material, an animation group or a particle system. */
export interface IAsset {
    /** What it is, as a message says it: `the material "gold"`. */
    readonly description: string;
    /** The node that it came with. */
    readonly host: Nullable<Node>;
    /** The nodes that have it or are moved by it now. */
    readonly users: readonly Node[];
    /** Whether it may belong to other content in the next session, as a material does that the game makes on first use. */
    readonly mayBeShared: boolean;
    /** How it was built, given how its host was. */
    makeWith(hosts: IMake): IMake;
    /** Whether it is part of the content that holds its host, rather than shared by the whole scene. */
    belongsTo(owner: Owner, pending: PendingRecords): boolean;
    isDisposed(): boolean;
}

/** What `capture` has given, with other metadata. */
export function withMetadata(aspects: Fields, metadata: IStoredValue, isAsBuilt: boolean): Fields {
    const before = aspects.touched as readonly string[];
    const isListed = before.at(-1) === "metadata";
    const touched = isListed !== isAsBuilt ? before : isListed ? before.slice(0, -1) : [...before, "metadata"];
    return { ...aspects, metadata, touched };
}

/** The entries of the assets that came with each node. */
export const assetsByHost = new WeakMap<Node, Entry[]>();
