// Transforms and velocities, as one Float64Array per component.
import { expectThat } from "./faults.js";
import { readValue } from "./readValue.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import type { TokenWriter } from "./tokenWriter.js";
import { writeValue } from "./writeValue.js";

/** Collects rows, and writes them as columns. */
export class ColumnWriter {
    /** One column after the other, each with room for `_capacity` rows. */
    private _numbers = new Float64Array(0);
    private _count = 0;

    public constructor(
        private readonly _capacity: number,
        private readonly _width: number,
    ) {}

    /** A short row is filled up with zeros. */
    public add(row: readonly number[] | null): void {
        if (row) {
            const numbers =
                this._count > 0 ? this._numbers : (this._numbers = new Float64Array(this._capacity * this._width));
            for (let component = 0; component < row.length; component++) {
                numbers[component * this._capacity + this._count] = row[component];
            }
            this._count++;
        }
    }

    public *write(out: TokenWriter): Steps {
        for (let start = 0; start < this._width * this._capacity; start += this._capacity) {
            yield* writeValue(out, this._numbers.subarray(start, start + this._count));
        }
    }
}

/** Hands out the rows of what a `ColumnWriter` wrote, in order. */
export class Columns {
    private _row = 0;

    private constructor(private readonly _columns: readonly Float64Array[]) {}

    public static *Read(input: TokenReader, width: number): Steps<Columns> {
        const columns: Float64Array[] = [];
        while (columns.length < width) {
            const column = yield* readValue(input);
            expectThat(column instanceof Float64Array, "a column is missing");
            columns.push(column);
            expectThat(column.length === columns[0].length, "its columns differ in length");
        }
        return new Columns(columns);
    }

    /** The first `length` components of the next row. */
    public nextNumbers(length: number): number[] {
        const row = new Array<number>(length);
        for (let component = 0; component < length; component++) {
            row[component] = this._columns[component][this._row];
        }
        this._row++;
        return row;
    }

    /** Checks that there were exactly as many rows as were taken. */
    public end(): void {
        expectThat(this._row === this._columns[0].length, "its columns do not match its records");
    }
}
