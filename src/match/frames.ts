// A frame is one tick's players and inputs, and one line of the log. A keyframe is JSON, and stands alone:
//     [tick, [[playerId, input in base 64 or null], ...]]
// Any other frame has the players of the one before, and is base 64 of the inputs that changed. Each starts with a byte
// that holds the player's index and a `Change`.
import * as v from "valibot";
import { Count } from "../common/countSchema.js";
import { Input, isSameInput } from "./input.js";
import { fromBase64, MaxPlayers, toBase64 } from "./protocol.js";

export interface IFrame {
    readonly players: readonly string[];
    /** Null for a player who gives none. */
    readonly inputs: readonly (Input | null)[];
}

/**
 * "whole" is followed by the length less one, and the bytes. "patch" is followed by runs that together cover the old
 * input: a byte with how many bytes stay (five bits) and how many then differ (three bits), and those that differ.
 */
const Change = { none: 0, whole: 0x40, patch: 0x80 } as const;
const [MaxKept, MaxChanged] = [31, 7];
const IndexBits = MaxPlayers - 1;

const Keyframe = v.tuple([
    Count,
    v.pipe(v.array(v.tuple([v.string(), v.nullable(v.string())])), v.maxLength(MaxPlayers)),
]);

export function isSameFrame(a: IFrame, b: IFrame): boolean {
    const isSame = (id: string, index: number): boolean =>
        id === b.players[index] && isSameInput(a.inputs[index], b.inputs[index]);
    return a === b || (a.players.length === b.players.length && a.players.every(isSame));
}

export function encodeKeyframe(tick: number, { players, inputs }: IFrame): string {
    return JSON.stringify([tick, players.map((id, index) => [id, inputs[index] && toBase64(inputs[index].bytes)])]);
}

/** Undefined for a line that is no keyframe. */
export function tickOfKeyframe(line: string): number | undefined {
    return line[0] === "[" ? parseInt(line.slice(1, 20), 10) : undefined;
}

function writePatch(old: Uint8Array, bytes: Uint8Array, output: number[]): void {
    for (let at = 0; at < bytes.length;) {
        const [start, head] = [at, output.push(0) - 1];
        while (at < bytes.length && at - start < MaxKept && bytes[at] === old[at]) {
            at++;
        }
        output[head] = (at - start) << 3;
        while (at < bytes.length && (output[head] & MaxChanged) < MaxChanged && bytes[at] !== old[at]) {
            output[head]++;
            output.push(bytes[at++]);
        }
    }
}

export function encodeChanges(before: IFrame, { inputs }: IFrame): string {
    const output: number[] = [];
    inputs.forEach((input, index) => {
        const old = before.inputs[index];
        if (isSameInput(old, input)) {
            return;
        }
        if (!input) {
            output.push(index | Change.none);
        } else if (input.bytes.length !== old?.bytes.length) {
            output.push(index | Change.whole, input.bytes.length - 1, ...input.bytes);
        } else {
            output.push(index | Change.patch);
            writePatch(old.bytes, input.bytes, output);
        }
    });
    return toBase64(Uint8Array.from(output));
}

/** A keyframe has no frame `before`. Throws for a line that is not well formed. */
export function decodeFrame(line: string, before: IFrame | undefined): IFrame {
    if (!before) {
        const [, rows] = v.parse(Keyframe, JSON.parse(line), { message: "A keyframe is not well formed." });
        const inputs = rows.map(([, text]) => (text === null ? null : new Input(fromBase64(text))));
        return { players: rows.map(([id]) => id), inputs };
    }
    if (line === "") {
        return before;
    }
    const source = fromBase64(line);
    const inputs = [...before.inputs];
    let position = 0;
    while (position < source.length) {
        const index = source[position] & IndexBits;
        const change = source[position++] & ~IndexBits;
        const old = inputs[index];
        let bytes: Uint8Array | undefined;
        if (change === Change.whole) {
            const length = source[position++] + 1;
            bytes = source.slice(position, (position += length));
        } else if (change === Change.patch && old) {
            bytes = old.bytes.slice();
            for (let at = 0; at < bytes.length && position <= source.length;) {
                const run = source[position++];
                at += run >> 3;
                for (let count = run & MaxChanged; count > 0; count--) {
                    bytes[at++] = source[position++];
                }
            }
        }
        if (old === undefined || (!bytes && change !== Change.none) || !(position <= source.length)) {
            throw new Error("A frame is not well formed.");
        }
        inputs[index] = bytes ? new Input(bytes) : null;
    }
    return { players: before.players, inputs };
}
