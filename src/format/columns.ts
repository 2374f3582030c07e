// Transforms and velocities, as one Float64Array per component.
import { readPlanes } from "./binary.js";
import { expectThat } from "./faults.js";
import { borrowNumbers, returnNumbers } from "./spareNumbers.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import type { TokenWriter } from "./tokenWriter.js";
import { BinaryTypes, Kind } from "./tokens.js";
import { writeValue } from "./writeValue.js";

/** Collects rows, and writes them as columns. */
export class ColumnWriter {
    /** One column after the other, each with room for `_capacity` rows. */
    private _numbers: Float64Array = new Float64Array(0);
    private _count = 0;

    public constructor(
        private readonly _capacity: number,
        private readonly _width: number,
    ) {}

    /** A short row is filled up with zeros. */
    public add(row: readonly number[] | null): void {
        if (row) {
            const numbers =
                this._count > 0 ? this._numbers : (this._numbers = borrowNumbers(this._capacity * this._width));
            for (let component = 0; component < this._width; component++) {
                numbers[component * this._capacity + this._count] = component < row.length ? row[component] : 0;
            }
            this._count++;
        }
    }

    /** Call it once. */
    public *write(out: TokenWriter): Steps {
        for (let start = 0; start < this._width * this._capacity; start += this._capacity) {
            yield* writeValue(out, this._numbers.subarray(start, start + this._count));
        }
        returnNumbers(this._numbers);
    }
}

/** Hands out the rows of what a `ColumnWriter` wrote, in order. */
export class Columns {
    private _row = 0;

    /** `_numbers` has one column after the other. */
    private constructor(
        private readonly _numbers: Float64Array,
        private readonly _rowCount: number,
    ) {}

    public static *Read(input: TokenReader, width: number): Steps<Columns> {
        const rowCount = readLength(input);
        input.count(8 * width * rowCount);
        const numbers = borrowNumbers(width * rowCount);
        for (let index = 0; index < width; index++) {
            expectThat(index === 0 || readLength(input) === rowCount, "its columns differ in length");
            yield* readPlanes(input, new Uint8Array(numbers.buffer, 8 * index * rowCount, 8 * rowCount).fill(0), 8);
        }
        return new Columns(numbers, rowCount);
    }

    /** The first `length` components of the next row. */
    public nextNumbers(length: number): number[] {
        const row = new Array<number>(length);
        for (let component = 0; component < length; component++) {
            row[component] = this._numbers[component * this._rowCount + this._row];
        }
        this._row++;
        return row;
    }

    /** Checks that there were exactly as many rows as were taken. Call it once. */
    public end(): void {
        expectThat(this._row === this._rowCount, "its columns do not match its records");
        returnNumbers(this._numbers);
    }
}

/** Reads what comes before the numbers of a column. */
function readLength(input: TokenReader): number {
    const marker = input.next();
    const isColumn = Array.isArray(marker) && marker[0] === Kind.Binary && BinaryTypes[marker[1]] === "Float64Array";
    expectThat(isColumn, "a column is missing");
    return input.nextCount();
}
