// Typed arrays go in byte planes: the first byte of every element, then the second, and so on. Signs and exponents
// then lie together and compress, apart from the noise of the low bytes.
import { Failure } from "../common/result.js";
import { expectThat } from "./faults.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import type { TokenWriter } from "./tokenWriter.js";
import { BinaryTypes, Kind } from "./tokens.js";

/** How many elements are split into planes at a time. */
const RunLength = 16384;

type Binary = ArrayBuffer | ArrayBufferView;
type BinaryType = { new (buffer: ArrayBuffer): ArrayBufferView; readonly BYTES_PER_ELEMENT?: number };

/** Writes an `ArrayBuffer` or a typed array; `type` is its index in `BinaryTypes`. */
export function* writeBinary(out: TokenWriter, value: Binary, type: number): Steps {
    const isView = ArrayBuffer.isView(value);
    const bytes = isView ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);
    const width = (value as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
    out.count(bytes.length);
    out.put([Kind.Binary, type]);
    out.put(bytes.length / width);
    for (let start = 0; start < bytes.length; start += RunLength * width) {
        const run = bytes.subarray(start, start + RunLength * width);
        for (let lane = 0; lane < width; lane++) {
            if (isUniform(run, lane, width)) {
                out.put(run[lane]);
            } else {
                out.putBytes(width === 1 ? run : gather(run, lane, width));
            }
            yield;
        }
    }
}

/** Reads what follows a `Binary` marker, into memory of its own. */
export function* readBinary(input: TokenReader, type: number): Steps<Binary> {
    const name = BinaryTypes[type];
    expectThat(name !== undefined, "a typed array has an unknown type");
    const Type = (globalThis as unknown as Record<string, BinaryType | undefined>)[name];
    if (!Type) {
        throw new Failure("newerVersion", `The save holds a ${name}, which this JavaScript engine lacks.`);
    }
    const width = Type.BYTES_PER_ELEMENT ?? 1;
    const byteLength = input.nextCount() * width;
    input.count(byteLength);
    const bytes = new Uint8Array(byteLength);
    yield* readPlanes(input, bytes, width);
    return name === "ArrayBuffer" ? bytes.buffer : new Type(bytes.buffer);
}

/** Reads the elements of a typed array, each `width` bytes wide, into `bytes`, which must be all zeros. */
export function* readPlanes(input: TokenReader, bytes: Uint8Array, width: number): Steps {
    for (let start = 0; start < bytes.length; start += RunLength * width) {
        const run = bytes.subarray(start, start + RunLength * width);
        for (let lane = 0; lane < width; lane++) {
            const plane = input.next();
            if (typeof plane === "number") {
                expectThat((plane & 255) === plane, "a typed array holds an impossible byte");
                fill(run, lane, width, plane);
            } else {
                expectThat(ArrayBuffer.isView(plane) && plane.length * width === run.length, "a typed array is cut");
                scatter(run, lane, width, plane);
            }
            yield;
        }
    }
}

function isUniform(run: Uint8Array, lane: number, width: number): boolean {
    const first = run[lane];
    for (let at = lane; at < run.length; at += width) {
        if (run[at] !== first) {
            return false;
        }
    }
    return true;
}

function gather(run: Uint8Array, lane: number, width: number): Uint8Array {
    const plane = new Uint8Array(run.length / width);
    for (let index = 0; index < plane.length; index++) {
        plane[index] = run[index * width + lane];
    }
    return plane;
}

function scatter(run: Uint8Array, lane: number, width: number, plane: Uint8Array): void {
    if (width === 1) {
        run.set(plane);
        return;
    }
    for (let index = 0; index < plane.length; index++) {
        run[index * width + lane] = plane[index];
    }
}

function fill(run: Uint8Array, lane: number, width: number, byte: number): void {
    for (let at = lane; byte !== 0 && at < run.length; at += width) {
        run[at] = byte;
    }
}
