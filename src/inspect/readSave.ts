import type { Nullable } from "@babylonjs/core/types.js";
import { check } from "../common/checks.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { hasValue, type IRecord, type ISection, type IStoredValue, type Marks } from "../common/records.js";
import { Failure, failWith, type Result, succeed } from "../common/result.js";
import type { SaveKind } from "../common/slotInfo.js";
import { decodeAhead } from "../format/decodeAhead.js";
import { reading } from "../format/faults.js";
import type { ISaveInfo } from "../format/info.js";
import { decodeFront, decodeSave, type IFront } from "../format/saveFile.js";
import { type ISeal, NoSeal } from "../format/seal.js";
import { runSlicedAsync, type Steps } from "../format/steps.js";
import { ValueEditor } from "../values/editor.js";
import { type PlainObject, type PlainValue, primitiveToPlain, toPlain } from "./plainValue.js";

/** A whole save as plain data, without its picture's bytes. */
export interface ISaveView {
    /** What the save says about itself. */
    info: ISaveInfoView;
    /** One for each owner: the game, a player, a player's pose, a map, a cell or a spawned object. */
    sections: ISectionView[];
}

/** What a save says about itself. It also has every other field that the format stores there. */
export interface ISaveInfoView {
    /** The version of the file's layout. */
    formatVersion: number;
    /** The game that wrote it. */
    gameId: string;
    /** The game's data version. */
    version: number;
    /** Which call made it. */
    kind: SaveKind;
    /** The saving machine's clock, in ISO 8601 and UTC. */
    savedAt: string;
    /** The map that was open; null in a game with no `maps`. */
    map: Nullable<string>;
    /** `saves.location` at the call. */
    location: Nullable<string>;
    /** Play time, in milliseconds. */
    playTimeMs: number;
    /** How often New Game+ had been started. */
    newGamePlusCycle: number;
    /** The parts that it holds: "world", "players", "player:" with an id and "group:" with a name. Null for a whole game. */
    parts: Nullable<string[]>;
    /** The game's `summary`, if it gave one. */
    summary?: PlainValue;
    /** The `mimeType`, `width` and `height` of its picture; null without one. */
    picture: Nullable<PlainObject>;
}

/** One owner and its records. */
export interface ISectionView {
    /** Unique within the save, such as `game:`, `player:p1` or `cell:"island":beach`. */
    key: string;
    /** Its `kind` and, where they apply, its `map`, `cell`, `player`, `prefab`, `args` and more. */
    owner: PlainObject;
    /** Its objects and handlers. */
    records: IRecordView[];
}

/** One object, handler or player. What was not saved is left out. */
export interface IRecordView {
    /** Unique within its section. */
    id: string;
    /** "world", "players", or "group:" and the group's name. */
    part: string;
    /** Whether the node itself is enabled. */
    isEnabled: boolean;
    /** Whether the game had destroyed it. */
    isDestroyed: boolean;
    /** Local x, y and z. */
    position?: PlainValue[];
    /** Local x, y and z. */
    scaling?: PlainValue[];
    /** Euler angles in radians, for a node without a quaternion. */
    rotation?: PlainValue[];
    /** Local x, y, z and w. */
    rotationQuaternion?: PlainValue[];
    /** Units a second. */
    linearVelocity?: PlainValue[];
    /** Radians a second. */
    angularVelocity?: PlainValue[];
    /** The game's own `state`, or what its `save` returned. */
    value?: PlainValue;
    /** Whatever else is saved of it, such as a changed parent, under the format's names. */
    extra?: PlainObject;
}

const RecordsPerStep = 256;

/**
 * A save of any format as plain data that `JSON.stringify` keeps whole. It needs no game and no scene, and runs no
 * migration. Fails with "damaged", "newerVersion", "tooLarge", or "invalidInput" for anything but a save's bytes.
 * A sealed save needs the game's `seal`, and is otherwise "tampered".
 */
export async function ReadSaveAsync(
    file: Uint8Array,
    options?: { seal?: ISeal },
): Promise<Result<{ save: ISaveView }>> {
    try {
        check(ArrayBuffer.isView(file), "file", "a Uint8Array", file);
        const stored = new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
        const bytes = await runSlicedAsync((options?.seal ?? NoSeal).open(stored, "body"));
        return succeed({ save: await runSlicedAsync(reading(readSave(bytes))) });
    } catch (error) {
        return failWith(error);
    }
}

/** The view of a save's info. */
export function infoViewOf({ header, info }: IFront<ISaveInfo>): ISaveInfoView {
    const savedAt = new Date(info.savedAt).toISOString();
    const fields = fieldsToPlain({ ...info, content: undefined, savedAt }, "info");
    return { ...fields, formatVersion: header.formatVersion } as unknown as ISaveInfoView;
}

/** The view of an opened file. */
export function* readSave(bytes: Uint8Array): Steps<ISaveView> {
    const { header, info } = yield* decodeFront(bytes);
    if (info.content !== "save") {
        throw new Failure("invalidInput", "The file holds a profile's data, not a save.");
    }
    const sections: ISectionView[] = [];
    for (const section of (yield* decodeSave(bytes, { header, info })).sections) {
        sections.push(yield* sectionViewOf(section));
    }
    return { info: infoViewOf({ header, info }), sections };
}

function* sectionViewOf(section: ISection): Steps<ISectionView> {
    yield* decodeAhead([section]);
    const records: IRecordView[] = [];
    for (const record of section.records) {
        if (records.push(recordViewOf(record)) % RecordsPerStep === 0) {
            yield;
        }
    }
    const { args, argsMarks, ...metadata } = section.owner;
    const owner = fieldsToPlain(metadata, "owner");
    if (args !== undefined) {
        owner.args = storedToPlain({ value: args, marks: argsMarks as Marks | undefined }, "owner.args");
    }
    return { key: section.key, owner, records };
}

/** The view of one record. */
export function recordViewOf(record: IRecord): IRecordView {
    const { id, part, isEnabled, isDestroyed, transform, velocity } = record;
    const view: IRecordView = { id, part, isEnabled, isDestroyed };
    if (transform) {
        const numbers = transform.map(primitiveToPlain);
        view.position = numbers.slice(0, 3);
        view.scaling = numbers.slice(3, 6);
        view[numbers.length === 9 ? "rotation" : "rotationQuaternion"] = numbers.slice(6);
    }
    if (velocity) {
        view.linearVelocity = velocity.slice(0, 3).map(primitiveToPlain);
        view.angularVelocity = velocity.slice(3).map(primitiveToPlain);
    }
    if (hasValue(record)) {
        view.value = storedToPlain(record, "value");
    }
    // What says only how a record stands to the built game would show as a change beside every real one.
    const extra = Object.fromEntries(
        Object.entries(record.extra ?? {}).filter(([name]) => name !== "origin" && name !== "home"),
    );
    if (Object.keys(extra).length > 0) {
        view.extra = extraViewOf(extra);
    }
    return view;
}

function extraViewOf(extra: Fields): PlainObject {
    const view = fieldsToPlain(extra, "extra");
    const metadata = isPlainObject(extra.aspects) ? extra.aspects.metadata : undefined;
    if (isPlainObject(view.aspects)) {
        delete view.aspects.touched;
        delete view.aspects.touchedSettings;
    }
    if (isPlainObject(metadata) && metadata.marks) {
        // A node's metadata is a value of the game's, whose marks tell of its classes and shared objects.
        const value = storedToPlain(metadata as unknown as IStoredValue, "extra.aspects.metadata.value");
        (view.aspects as PlainObject).metadata = { ...fieldsToPlain({ form: metadata.form }, "extra"), value };
    }
    return view;
}

function storedToPlain(stored: IStoredValue, name: string): PlainValue {
    const editor = new ValueEditor();
    return toPlain(stored.marks ? editor.open(stored) : stored.value, name, (object) => editor.typeOf(object));
}

/** For the library's own objects, in which a field that is undefined means nothing. */
function fieldsToPlain(fields: object, name: string): PlainObject {
    return toPlain(
        Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
        name,
    ) as PlainObject;
}
