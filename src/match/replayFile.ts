import * as v from "valibot";
import { Count } from "../common/countSchema.js";
import { messageOf } from "../common/issues.js";
import { Failure } from "../common/result.js";
import { type IPackKind, pack, unpack } from "../liveness/packing.js";
import { FrameLog } from "./frameLog.js";

const ReplayPack: IPackKind = { tag: 0x42435201, name: "replay" };

const Header = v.object({
    seed: Count,
    ticksPerSecond: v.pipe(v.number(), v.minValue(1), v.maxValue(240)),
    /** The hash of the level's bodies when the match was made; null with no physics. */
    level: v.nullable(Count),
    firstTick: Count,
    log: v.string(),
    hashes: v.array(v.tuple([Count, Count])),
});

/** A match as one peer has seen it. */
export interface IRecording {
    readonly seed: number;
    readonly ticksPerSecond: number;
    readonly level: number | null;
    /** Where it starts: at a snapshot, or with null at the level as it was built. */
    readonly origin: { readonly tick: number; readonly snapshot: Uint8Array | null };
    readonly log: FrameLog;
    /** By the ticks of keyframes. */
    readonly hashes: ReadonlyMap<number, number>;
}

export function writeReplay({ seed, ticksPerSecond, level, origin, log, hashes }: IRecording): Uint8Array {
    const header = {
        seed,
        ticksPerSecond,
        level,
        firstTick: origin.tick,
        log: log.textFrom(origin.tick),
        hashes: [...hashes],
    };
    return pack(ReplayPack, header, origin.snapshot ?? new Uint8Array(), true);
}

/** Throws a `Failure` that says what is wrong with the bytes. */
export function readReplay(bytes: Uint8Array): IRecording {
    const { data, raw } = unpack(ReplayPack, bytes, Header);
    const { seed, ticksPerSecond, level, firstTick } = data;
    const log = new FrameLog();
    try {
        log.read(data.log);
    } catch (error) {
        throw new Failure("damaged", `This replay is damaged: ${messageOf(error).slice(0, 200)}`);
    }
    if (log.start !== firstTick || (firstTick > 0 && raw.length === 0)) {
        throw new Failure("damaged", "This replay is damaged: its inputs do not start where it does.");
    }
    const origin = { tick: firstTick, snapshot: raw.length > 0 ? raw : null };
    return { seed, ticksPerSecond, level, origin, log, hashes: new Map(data.hashes) };
}
