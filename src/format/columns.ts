// Transforms and velocities, as one Float64Array per component.
import type { IRecord } from "../common/records.js";
import { expectThat } from "./faults.js";
import { readValue } from "./readValue.js";
import type { Steps } from "./steps.js";
import type { TokenReader } from "./tokenReader.js";
import type { TokenWriter } from "./tokenWriter.js";
import { writeValue } from "./writeValue.js";

const RowsPerStep = 1024;

/** Writes `width` columns, with a row for each record that has `field`. A short row is filled up with zeros. */
export function* writeColumns(
    out: TokenWriter,
    records: readonly IRecord[],
    field: "transform" | "velocity",
    width: number,
): Steps {
    const rows: (readonly number[])[] = [];
    for (let index = 0; index < records.length; index++) {
        const row = records[index][field];
        if (row) {
            rows.push(row);
        }
        if ((index + 1) % RowsPerStep === 0) {
            yield;
        }
    }
    const columns = Array.from({ length: width }, () => new Float64Array(rows.length));
    for (let start = 0; start < rows.length; start += RowsPerStep) {
        transpose(rows, start, columns);
        yield;
    }
    for (const column of columns) {
        yield* writeValue(out, column);
    }
}

function transpose(rows: readonly (readonly number[])[], start: number, columns: readonly Float64Array[]): void {
    const end = Math.min(start + RowsPerStep, rows.length);
    for (let index = start; index < end; index++) {
        const row = rows[index];
        for (let component = 0; component < row.length; component++) {
            columns[component][index] = row[component];
        }
    }
}

/** Hands out the rows of what `writeColumns` wrote, in order. */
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
    public nextRow(length: number): number[] {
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
