// An upload's id is `<device>-<number>`. Each device numbers its uploads from 1, and never uses a number twice.
import * as v from "valibot";
import { Count } from "../common/countSchema.js";

export const IdPattern = "[0-9a-f]{12}-[1-9]\\d{0,14}";

const Device = v.pipe(v.string(), v.regex(/^[0-9a-f]{12}$/));

/** For each device, the highest number that it is known to have used. */
export const HeadsSchema = v.record(Device, Count);
/** For each device, the tag of that id (deviceIds.ts), if it is known. */
export const TagsSchema = v.optional(v.record(Device, v.optional(v.string())), () => ({}));

/** Which ids are in use. */
export interface IHeads {
    readonly heads: v.InferOutput<typeof HeadsSchema>;
    readonly tags: v.InferOutput<typeof TagsSchema>;
}

/** For each device, the lengths of the runs of numbers from 1 on: first one outside the set, then one inside, and so on. */
export const RunsSchema = v.record(Device, v.array(Count));
export type Runs = v.InferOutput<typeof RunsSchema>;

type Range = [first: number, last: number];

export function splitId(id: string): [device: string, number: number] {
    const [device, number] = id.split("-");
    return [device, Number(number)];
}

/** Sorts each device's uploads in the order in which it made them. */
export function oldestFirst(a: string, b: string): number {
    return splitId(a)[1] - splitId(b)[1];
}

/**
 * The ids of the uploads that have been deleted. Nearly all uploads end so, and neighbours merge into one range. So it
 * remembers every delete for ever, in room for one range for each device and each upload that still exists.
 */
export class DeletedIds {
    private readonly _ranges = new Map<string, Range[]>();

    public constructor(runs: Runs = {}) {
        this.merge(runs);
    }

    public has(id: string): boolean {
        const [device, number] = splitId(id);
        return !!this._ranges.get(device)?.some(([first, last]) => first <= number && number <= last);
    }

    public add(ids: Iterable<string>): this {
        for (const [device, number] of Array.from(ids, splitId)) {
            this._addRanges(device, [[number, number]]);
        }
        return this;
    }

    public merge(runs: Runs): void {
        for (const [device, lengths] of Object.entries(runs)) {
            let end = 0;
            const all = lengths.map((length): Range => [end + 1, (end += length)]);
            this._addRanges(
                device,
                all.filter(([first, last], index) => index % 2 === 1 && first <= last),
            );
        }
    }

    /** Takes a device's numbers above `last` out of the set. */
    public forgetAfter(device: string, last: number): void {
        const ranges = this._ranges.get(device)?.filter(([first]) => first <= last) ?? [];
        this._ranges.set(
            device,
            ranges.map(([first, end]) => [first, Math.min(end, last)]),
        );
    }

    /** The ids up to `heads` that are not in the set. */
    public *othersUpTo(heads: IHeads["heads"]): Iterable<string> {
        for (const [device, head] of Object.entries(heads)) {
            let next = 1;
            for (const [first, last] of [...(this._ranges.get(device) ?? []), [head + 1, head]]) {
                for (; next < first && next <= head; next++) {
                    yield `${device}-${next}`;
                }
                next = last + 1;
            }
        }
    }

    public toRuns(): Runs {
        const runsOf = (ranges: Range[]): number[] =>
            ranges.flatMap(([first, last], index) => [first - 1 - (ranges[index - 1]?.[1] ?? 0), last - first + 1]);
        return Object.fromEntries(Array.from(this._ranges, ([device, ranges]) => [device, runsOf(ranges)]));
    }

    private _addRanges(device: string, added: readonly Range[]): void {
        const merged: Range[] = [];
        for (const [first, last] of [...(this._ranges.get(device) ?? []), ...added].sort(([a], [b]) => a - b)) {
            const previous = merged.at(-1);
            if (previous && first <= previous[1] + 1) {
                previous[1] = Math.max(previous[1], last);
            } else {
                merged.push([first, last]);
            }
        }
        this._ranges.set(device, merged);
    }
}
