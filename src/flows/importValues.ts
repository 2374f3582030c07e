// Makes a save from the values of a game's earlier, hand-written one.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { check, checkInteger, checkNumber, checkText, checkVector } from "../common/checks.js";
import { isPlainObject } from "../common/fields.js";
import type { IRecord, ISave, ISection } from "../common/records.js";
import { marksOfFormat1 } from "../format/format1.js";
import type { Entry } from "../state/entry.js";
import { blankRecord, keyOf, sectionOf } from "../state/metadata.js";
import { storeValue } from "../values/freeValues.js";
import type { Call } from "./call.js";
import type { IFlowContext } from "./context.js";

/**
 * What a game's earlier, hand-written save held. Whatever it leaves out loads as it is built. So does a `state`'s
 * missing top-level field, but a nested object replaces the built one whole.
 */
export interface IImportedValues {
    /**
     * By the ids of the game's own handlers and saved nodes. For a node that only `SaveAll` saves, its `metadata`.
     * Import after registering them: an id that the game lacks is the issue "missingObject", and its value waits. A
     * value that its object could not take is "invalidInput".
     */
    values?: Record<string, unknown>;
    /** By player id: its value, and its pawn's world position. */
    players?: Record<string, { value?: unknown; position?: Vector3 }>;
    /** The map to open. A game with `maps` must give it. */
    map?: string;
    /** When it was saved, by which "Continue" ranks it. Default: now. */
    savedAt?: Date;
    /** The play time in milliseconds. Default 0. */
    playTimeMs?: number;
    /** The game's version that the values are of, so that migrations run. Default: the current one. */
    version?: number;
}

/** The save that holds `imported` and nothing else. Throws an error that names the first bad field. */
export function saveOfValues(
    { settings, worldParts: { state } }: IFlowContext,
    call: Call,
    imported: IImportedValues,
): ISave {
    checkFields("save", imported, ["values", "players", "map", "savedAt", "playTimeMs", "version"]);
    const {
        values = {},
        players = {},
        map = null,
        savedAt = new Date(),
        playTimeMs = 0,
        version = settings.version,
    } = imported;
    check(isPlainObject(values), "values", "an object with values by id", values);
    check(isPlainObject(players as unknown), "players", "an object with players by id", players);
    check(
        map === null ? settings.maps.size === 0 : typeof map === "string",
        "map",
        "the name of one of maps",
        imported.map,
    );
    check(Number.isFinite(savedAt?.getTime?.()), "savedAt", "a valid Date", savedAt);

    const references = state.beginApply(call.report);
    const recordOf = (id: string, part: string, live: unknown): IRecord => {
        const { value, marks = [] } = storeValue(live, checkText("An id", id), references);
        // Like format 1, a hand-written save does not say which nested fields were deleted.
        const all = [...(marksOfFormat1(value, undefined) ?? []), ...marks];
        return {
            ...blankRecord(id, part),
            value,
            marks: all.length > 0 ? all : undefined,
            extra: { isValueOnly: true },
        };
    };
    // A migration may yet change ids and shapes.
    const isFinal = version === settings.version;
    const records = Object.entries(values).map(([id, value]) => {
        const entry = state.owners.game.entries.get(id);
        if (!entry && isFinal) {
            const message = `No handler or saved node of the game's own has the id "${id}" now. Its value waits for one.`;
            call.report({ code: "missingObject", message });
        }
        const record = recordOf(id, entry ? references.partOf(entry) : "world", value);
        if (entry?.node && entry.aspects && !entry.values.hasValues && isPlainObject(value)) {
            // As in a migration, the value of a node that only `SaveAll` saves is its metadata.
            const metadata = { form: "same", value: record.value, ...(record.marks && { marks: record.marks }) };
            return { ...blankRecord(id, record.part), extra: { ...record.extra, aspects: { metadata } } };
        }
        if (isFinal) {
            checkTaken(`values["${id}"]`, entry, value);
        }
        return record;
    });
    const sections: ISection[] = [
        sectionOf(keyOf("game"), { kind: "game" }, records),
        // A map that knows of none of its builder's spawns keeps them all.
        sectionOf(keyOf("map", "", map), { kind: "map", map, isWhole: true, builtSpawns: [] }, []),
    ];
    for (const [player, each] of Object.entries(players)) {
        checkFields(`players["${player}"]`, each, ["value", "position"]);
        if (isFinal && each.value !== undefined) {
            const entry = state.owners.get(keyOf("player", player))?.entries.get(player);
            checkTaken(`players["${player}"].value`, entry, each.value);
        }
        sections.push(
            sectionOf(keyOf("player", player), { kind: "player", player }, [recordOf(player, "players", each.value)]),
        );
        if (each.position !== undefined) {
            const { x, y, z } = checkVector(`players["${player}"].position`, each.position);
            const pawn = { ...blankRecord("pawn", "players"), extra: { map, at: [x, y, z], isValueOnly: true } };
            sections.push(sectionOf(keyOf("pose", player), { kind: "pose", player }, [pawn]));
        }
    }
    const meta = {
        gameId: settings.gameId,
        version: checkInteger("version", version, 0, settings.version),
        kind: "manual" as const,
        savedAt: savedAt.getTime(),
        map,
        location: null,
        playTimeMs: checkNumber("playTimeMs", playTimeMs),
        newGamePlusCycle: 0,
        isRun: false,
        parts: null,
        summary: undefined,
    };
    return { meta, sections };
}

/** The game deletes its earlier save after an import, so a misspelt field must not pass as one that was left out. */
function checkFields(name: string, object: object, known: readonly string[]): void {
    check(isPlainObject(object as unknown), name, "an object", object);
    for (const key of Object.keys(object)) {
        check(known.includes(key), `Each field of ${name}`, `one of ${known.join(", ")}`, key);
    }
}

/** Throws if the game has the object, and a load could not give it this value. */
function checkTaken(name: string, entry: Entry | undefined, value: unknown): void {
    if (entry) {
        check(entry.values.hasValues, name, `left out, since "${entry.id}" has no state and no load`, value);
        check(!entry.values.state || Object(value) === value, name, "an object, as its state is", value);
    }
}
