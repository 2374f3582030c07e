// Code that a JavaScript engine has not compiled yet runs several times slower, so a large game's first save and load
// would drop frames. The library therefore runs that code once beforehand, in short slices and without effect on the game.
import type { IRecord } from "../common/records.js";
import { readBody, writeBody } from "../format/body.js";
import { CapturedSection } from "../format/chunks.js";
import { decodeAhead } from "../format/decodeAhead.js";
import { readHeader, readPart, writeContainer } from "../format/container.js";
import { BatchLength } from "../format/prefetch.js";
import { runNow, runSlicedAsync, type Steps } from "../format/steps.js";
import { Pages, type Row } from "../state/columns.js";
import type { DirectLoad } from "../state/directLoad.js";
import type { GameState } from "../state/gameState.js";
import { LargeGameEntries } from "../state/table.js";
import { UsualRows } from "../state/usualRows.js";
import { WorldMatrices } from "../state/worldMatrices.js";
import { ValueCapture } from "../values/valueCapture.js";
import type { IRestoreRequest } from "./restorer.js";

/** How many batches it takes for the engine to compile what reads them, and what encodes them. */
const ReadCount = 250;
const EncodeCount = 40;

const NoPart = { blocks: [], size: 0 };

let hasSaved = false;
let hasLoaded = false;

/** Does it once for the page. */
export function rehearseSave(state: GameState): void {
    if (!hasSaved) {
        hasSaved = true;
        // Whatever fails here fails in a real save too, which names it.
        runSlicedAsync(rehearse(state)).catch(() => undefined);
    }
}

/** Does it before the page's first large load. */
export function* rehearseLoad(direct: DirectLoad, restorer: { restore(request: IRestoreRequest): void }): Steps {
    if (!hasLoaded && direct.length >= LargeGameEntries) {
        hasLoaded = true;
        yield* direct.rehearse();
        restorer.restore({});
        yield;
    }
}

function* rehearse(state: GameState): Steps {
    const { entries: table } = state.owners.table;
    const all = [...table.entries.keys()];
    const pages = new Pages();
    for (let round = 0; round < ReadCount; round++) {
        yield;
        const slots = all.slice((round * BatchLength) % all.length).slice(0, BatchLength);
        const lastRows = slots.map((slot) => table.rows[slot]);
        const references = state.references(() => undefined);
        const capture = { references, values: new ValueCapture(), matrices: new WorldMatrices(), changed: [] };
        const reader = new UsualRows(capture, pages, () => undefined);
        // The second time finds the rows unchanged.
        runNow(reader.read(slots, () => null));
        const rows = runNow(reader.read(slots, () => null));
        slots.forEach((slot, at) => (table.rows[slot] = lastRows[at]));
        if (round < EncodeCount) {
            yield* encodeAndDecode(rows.filter((row) => row !== null));
        }
    }
}

function* encodeAndDecode(rows: readonly (Row | IRecord)[]): Steps {
    const file = yield* writeContainer(NoPart, NoPart, yield* writeBody([new CapturedSection("", {}, rows)]));
    const { body } = readHeader(file);
    yield* decodeAhead(yield* readBody(yield* readPart(file, body), body.size));
}
