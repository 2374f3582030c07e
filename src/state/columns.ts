// What a capture reads of each object goes into columns: one array of numbers for places and flags, and one array for
// flat fields. Records are made from them later, in the slices that encode a save, or never.
import type { Nullable } from "@babylonjs/core/types.js";
import type { Fields } from "../common/fields.js";
import type { IRecord, IStoredValue } from "../common/records.js";
import type { IRecordSource } from "../format/chunks.js";
import { Deferred, type Steps } from "../format/steps.js";
import type { BodyState } from "../motion/bodyAdapter.js";
import { Built } from "../values/built.js";
import { endOf, storedOf } from "../values/outline.js";
import type { DeferredValue } from "../values/plainCaptures.js";
import { isSameData } from "../values/storedData.js";
import { withMetadata } from "./aspects.js";
import { extraOf, Origin, type RecordExtra } from "./metadata.js";

/** An array of doubles, and no typed array: the memory of a new one of those takes longer to get than to fill. */
const BlankPage = /* @__PURE__ */ Array.from({ length: 4096 }, () => 0.5);

/** The first number of a row: its flags. A transform, a world position, a velocity and a body's state may follow. */
export const Flag = {
    isEnabled: 1,
    isDestroyed: 2,
    mayBeAbsent: 4,
    hasTransform: 8,
    hasQuaternion: 16,
    hasWorldPosition: 32,
    hasVelocity: 64,
    hasBody: 128,
    valueAsBuilt: 256,
    /** Its built place says nothing of where the next session builds it, as for a spawn. */
    isPlaceUncertain: 512,
    /** The bits of `vectorBitsOf`, times this. */
    replaced: 1024,
} as const;

/** A row of flags and a transform; and the longest, with a world position, a velocity and a body's state too. */
export const PlaceRowLength = 1 + 10;
export const MaxRowLength = PlaceRowLength + 3 + 6 + 3;

/** An entry's size in a readout is its count of numbers, plus this times its count of items, and maybe `IsChangesOnly`. */
export const ItemUnit = 64;
export const IsChangesOnly = 32;

/** Entries as they have just been read, one after the other. */
export class Readout {
    /** Where the next one goes or comes from. */
    public end = 0;
    public itemEnd = 0;

    /** `items` are their flat fields. `sizes` say how much each has of the two, and are negative for numbers to pass over. */
    public constructor(
        public numbers: Float64Array,
        public readonly items: unknown[] = [null],
        public readonly sizes: number[] = [],
    ) {}
}

/** The rows that have changed, in the order in which they were read. A row is never written again, so saves share it. */
interface IPage {
    readonly numbers: number[];
    readonly items: unknown[];
}

/** Where a game's changed rows go. */
export class Pages {
    /** The lists of earlier readouts, which serve for one capture after another. */
    public readonly spareLists: [items: unknown[], sizes: number[]][] = [];
    /** What makes the rows of the readouts that have none yet. */
    public readonly unfinished: Steps[] = [];
    private _page: IPage = { numbers: BlankPage.slice(0, 0), items: [] };
    private _end = 0;

    /** Leaves steps that make rows for later. They are taken before the next capture. */
    public defer<T>(steps: Steps<T>): Deferred<T> {
        const deferred = new Deferred(steps);
        this.unfinished.push(deferred.finish());
        return deferred;
    }

    /** Several callers may take turns at it. */
    public *finishRows(): Steps {
        while (this.unfinished.length > 0) {
            void (this.unfinished[0].next().done ? this.unfinished.shift() : yield);
        }
    }

    /** The row with the next numbers and items of a readout, which are copied unless the `last` one has them. */
    public rowOf(last: Row | undefined, shape: IRowShape, from: Readout, length: number, itemCount: number): Row {
        if (last?.shape === shape && last.isNextIn(from, length, itemCount)) {
            return last;
        }
        if (this._end + length > this._page.numbers.length) {
            this._page = { numbers: BlankPage.slice(), items: [] };
            this._end = 0;
        }
        const { _page: page, _end: end } = this;
        const row = new Row(page, end, page.items.length, shape);
        for (let index = 0; index < length; index++) {
            page.numbers[end + index] = from.numbers[from.end + index];
        }
        for (let index = 0; index < itemCount; index++) {
            page.items.push(from.items[from.itemEnd + index]);
        }
        this._end += length;
        return row;
    }
}

/** The `extra` of the many records that have nothing in it but their origin, by that number. */
const originExtras: RecordExtra[] = [];
/** The same for those with aspects too, which meshes that look alike share. */
const aspectExtras = new WeakMap<Fields, RecordExtra>();

/** What the rows of an entry have in common from one capture to the next, unless something rare has changed. */
export interface IRowShape {
    readonly id: string;
    readonly part: string;
    readonly initial: IRecord;
    /** The stored value, or the flat object whose fields are among the page's items. */
    readonly value: Built | IStoredValue;
    readonly aspects: Fields | undefined;
    /**
     * The flat metadata whose fields follow among the items; or "made", if a copy of the metadata that play has made
     * follows. It stands in place of that in `aspects`.
     */
    readonly metadata: Built | "made" | undefined;
    readonly rare: RecordExtra | undefined;
}

/** One object as a capture has read it. The next capture reuses it if nothing has changed. */
export class Row implements IRecordSource {
    public constructor(
        public readonly page: IPage,
        public readonly start: number,
        public readonly itemsStart: number,
        public readonly shape: IRowShape,
    ) {}

    public get part(): string {
        return this.shape.part;
    }

    /** Whether it has the next numbers and items of a readout. */
    public isNextIn(readout: Readout, length: number, itemCount: number): boolean {
        const { page, start, itemsStart } = this;
        const { numbers, items } = page;
        for (let index = 0; index < length; index++) {
            if (!Object.is(numbers[start + index], readout.numbers[readout.end + index])) {
                return false;
            }
        }
        for (let index = 0; index < itemCount; index++) {
            if (!isSameData(items[itemsStart + index], readout.items[readout.itemEnd + index])) {
                return false;
            }
        }
        return true;
    }

    public fetch(): number {
        const { id, initial, value } = this.shape;
        return id.length + (initial.transform?.[0] ? 1 : 0) + ((value as Partial<Built>).items?.[0] ? 1 : 0);
    }

    public toRecord(): IRecord {
        const { page } = this;
        const { id, part, initial, value: source, metadata, rare } = this.shape;
        const flags = page.numbers[this.start];
        const cursor = { page, next: this.start + 1 };
        const transform = flags & Flag.hasTransform ? take(cursor, flags & Flag.hasQuaternion ? 10 : 9) : null;
        const at = flags & Flag.hasWorldPosition ? take(cursor, 3) : null;
        const velocity = flags & Flag.hasVelocity ? take(cursor, 6) : null;
        const body = flags & Flag.hasBody ? (take(cursor, 3) as unknown as BodyState) : null;
        const isFlat = source instanceof Built;
        const { value, marks } = isFlat ? storedOf(source, page.items, this.itemsStart) : source;
        const start = metadata && isFlat ? endOf(source, page.items, this.itemsStart) : this.itemsStart;
        const stored: IStoredValue | undefined =
            metadata === "made" ? { value: page.items[start] } : metadata && storedOf(metadata, page.items, start);
        const aspects = stored
            ? withMetadata(this.shape.aspects!, stored, stored.marks?.[2] === true)
            : this.shape.aspects;
        const isEnabled = (flags & Flag.isEnabled) !== 0;
        const { home, body: builtBody } = extraOf(initial);
        const isPlaceAsBuilt =
            !rare?.parent &&
            !(flags & Flag.isPlaceUncertain) &&
            isSameNumbers(transform, initial.transform) &&
            isSameNumbers(velocity, initial.velocity) &&
            isSameNumbers(body, builtBody ?? null);
        const isValueAsBuilt = isFlat
            ? marks![2] === true
            : ((source as Partial<DeferredValue>).isAsBuilt ?? flags & Flag.valueAsBuilt);
        const origin =
            (isPlaceAsBuilt
                ? Origin.placeAsBuilt
                : rare?.parent
                  ? 0
                  : partsAsBuilt(transform, initial.transform, flags)) |
            (isEnabled === initial.isEnabled ? Origin.enabledAsBuilt : 0) |
            (isValueAsBuilt ? Origin.valueAsBuilt : 0) |
            (Math.floor(flags / Flag.replaced) * Origin.replaced);
        const isAway = home && !isSameNumbers(home, at ?? transform?.slice(0, 3) ?? null);
        const isShared = aspects && !(metadata || rare || at || body || isAway);
        const last = isShared ? aspectExtras.get(aspects) : undefined;
        const extra =
            last?.origin === origin
                ? last
                : rare || aspects || at || body || isAway
                  ? {
                        ...(at && { at }),
                        ...rare,
                        ...(body && { body }),
                        ...(isAway && { home }),
                        ...(aspects && { aspects }),
                        origin,
                    }
                  : (originExtras[origin] ??= { origin });
        if (isShared && extra !== last) {
            aspectExtras.set(aspects, extra);
        }
        const isDestroyed = (flags & Flag.isDestroyed) !== 0;
        const mayBeAbsent = (flags & Flag.mayBeAbsent) !== 0;
        return { id, part, isEnabled, isDestroyed, mayBeAbsent, transform, velocity, value, extra, marks };
    }
}

/** What a save holds of an entry; null for nothing. */
export type Held = Row | IRecord | null;

/** The next numbers of a page. */
function take(cursor: { readonly page: IPage; next: number }, length: number): number[] {
    return cursor.page.numbers.slice(cursor.next, (cursor.next += length));
}

/** The bits of `Origin` for the parts of a transform that are as built. Of an uncertain place only the scaling is known. */
function partsAsBuilt(now: Nullable<readonly number[]>, built: Nullable<readonly number[]>, flags: number): number {
    if (!now || !built) {
        return 0;
    }
    const isCertain = !(flags & Flag.isPlaceUncertain);
    const isUnturned =
        isCertain &&
        now.length === built.length &&
        hasSameTriple(now, built, 6) &&
        hasSameTriple(now, built, now.length - 3);
    return (
        (isCertain && hasSameTriple(now, built, 0) ? Origin.positionAsBuilt : 0) |
        (hasSameTriple(now, built, 3) ? Origin.scalingAsBuilt : 0) |
        (isUnturned ? Origin.rotationAsBuilt : 0)
    );
}

function hasSameTriple(a: readonly number[], b: readonly number[], at: number): boolean {
    return a[at] === b[at] && a[at + 1] === b[at + 1] && a[at + 2] === b[at + 2];
}

/** Whether two lists of numbers are equal, or both null. */
export function isSameNumbers(a: Nullable<readonly number[]>, b: Nullable<readonly number[]>): boolean {
    if (!a || !b || a.length !== b.length) {
        return a === b;
    }
    for (let index = 0; index < a.length; index++) {
        if (a[index] !== b[index]) {
            return false;
        }
    }
    return true;
}
