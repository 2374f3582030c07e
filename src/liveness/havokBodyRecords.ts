// Beside what it simulates, Havok keeps a record of each body's settings. These are a fifth of its memory and seldom
// change, so copies of the memory share them. test/liveness/havokMemory.test.ts fails when a shared one changes unseen.
import type { Handle } from "../motion/internals.js";
import type { HavokFunction } from "./havokInternals.js";

/** In bytes. A body's address is `RecordHeader` into its record. */
const [RecordSize, RecordHeader] = [544, 16];
/** A step writes only to the record of a body that was given a target within this many steps. */
const SettlingSteps = 2;

/** Calls that write to no record, and calls that write to that of their own body alone. Any other may write to all. */
const Reading = /_(Get|Cast|Build|As|SetIdealStepTime)|WithCollector/;
const Moving = /^HP_Body_.*(Velocity|Impulse|QTransform|Position|Orientation)$/;

/** The records of some bodies, which every copy of the memory shares until one of them may have changed. */
export interface ISharedRecords<Copy> {
    readonly addresses: ReadonlySet<number>;
    /** The start and the end of each run of records, in order. */
    readonly ranges: readonly number[];
    readonly copy: Copy;
}

/** Knows which bodies' records are still as they were copied, by watching the calls into Havok. */
export class BodyRecords<Copy> {
    /** Equal to those in Havok's memory. */
    public shared?: ISharedRecords<Copy>;
    /** The bodies that the game has moved since they entered the world. It may do so at each tick, so they are not shared. */
    private readonly _moved = new Set<number>();
    /** Since `shared` was last replaced. */
    private _steps = 0;

    /** Returns the function to call in place of Havok's. */
    public watch(name: string, call: HavokFunction): HavokFunction {
        if (Reading.test(name)) {
            return call;
        }
        if (name === "HP_World_Step") {
            return (world, seconds) => (this._steps++, call(world, seconds));
        }
        if (Moving.test(name)) {
            return (...args) => {
                const address = Number((args[0] as Handle)[0]);
                this._moved.add(address);
                if (this.shared?.addresses.has(address)) {
                    this.replace(undefined);
                }
                return call(...args);
            };
        }
        return (...args) => {
            if (name === "HP_World_AddBody") {
                this._moved.delete(Number((args[1] as Handle)[0]));
            }
            this.replace(undefined);
            return call(...args);
        };
    }

    /** Havok's memory now has these records, or ones that no copy is known to have. */
    public replace(shared: ISharedRecords<Copy> | undefined): void {
        this.shared = shared;
        this._steps = 0;
    }

    /** What a copy that is made now can share. `listBodies` gives the addresses of the bodies in the world. */
    public share(listBodies: () => number[], copyOf: (ranges: number[]) => Copy): ISharedRecords<Copy> | undefined {
        if (!this.shared && this._steps >= SettlingSteps) {
            const addresses = Uint32Array.from(listBodies().filter((address) => !this._moved.has(address))).sort();
            const ranges: number[] = [];
            for (const address of addresses) {
                const start = address - RecordHeader;
                if (ranges.at(-1) === start) {
                    ranges[ranges.length - 1] += RecordSize;
                } else {
                    ranges.push(start, start + RecordSize);
                }
            }
            this.shared = { addresses: new Set(addresses), ranges, copy: copyOf(ranges) };
        }
        return this.shared;
    }
}
