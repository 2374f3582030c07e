import { MaxNameLength } from "../common/checks.js";
// The key of a copy is `<game>/<profile>/<folder>/<slot>@<counter>-<step>-<writer>`, and then its tags.

/** The identity of a copy, and its place in the order in which its profile was written to. */
export interface IOrder {
    /** Higher than that of every copy that the writer had listed. */
    readonly counter: bigint;
    /** 0, except in automatic saves that release 0.1.0 made in `pagehide`. */
    readonly step: bigint;
    /** The running game that wrote it. It makes the key one that no other can choose. */
    readonly writer: string;
}

/** What a key says of a copy besides its slot and order. */
export interface ITags {
    /** A part save made in `pagehide`: it is laid over the copy before it when it is read. */
    readonly isOverlay?: boolean;
    /** Its bytes were made elsewhere, so the lineage in them says nothing about this profile. */
    readonly isImport?: boolean;
    /** "renamed" by the player, or "lost": it lost its slot to a save that has since been deleted or renamed. */
    readonly moved?: "renamed" | "lost";
}

/** One write-once copy of a slot, as its key tells it. */
export interface ICopyKey extends IOrder, ITags {
    readonly key: string;
    readonly slot: string;
}

/**
 * How far a write in `pagehide` counts ahead, as it cannot list what another tab has written since the last listing.
 * It decides among copies without a lineage, such as profile data.
 */
export const UnlistedLead = 1_000_000n;
/** After a copy's key, it makes that of the marker which says that the copy is "lost". Earlier releases tagged the key. */
export const LostSuffix = ".lost";

const KeyPattern = /^([^/]*)@(\d+)-(\d+)-([0-9a-f]{12})(-part)?(-import)?(?:-(renamed|lost))?$/;

/** The start of every key of one profile's saves, data or reported conflicts. */
export function prefixOf(gameId: string, profile: string, folder: "saves" | "data" | "reported"): string {
    return `${escapeName(gameId)}/${escapeName(profile)}/${folder}/`;
}

/** 12 hexadecimal digits. They are not from `Math.random`, which games and tests seed. */
export function createRandomId(): string {
    return crypto.getRandomValues(new BigUint64Array(1))[0].toString(16).padStart(12, "0").slice(-12);
}

export type Id = Pick<IOrder, "counter" | "writer">;

/** How other saves name a copy. A rename does not change it. */
export function idOf({ counter, writer }: Id): string {
    return `${counter}-${writer}`;
}

export function parseId(id: string): Id {
    const [counter, writer] = id.split("-");
    return { counter: BigInt(counter), writer };
}

/** The start of every key of one slot. A slot whose name goes on with "@" has it too. */
export function slotPrefixOf(prefix: string, slot: string): string {
    return `${prefix}${escapeName(slot)}@`;
}

export function createKey(prefix: string, slot: string, fields: IOrder & ITags): ICopyKey {
    const { counter, step, writer, isOverlay, isImport, moved } = fields;
    const end = [
        String(counter).padStart(10, "0"),
        String(step),
        writer,
        isOverlay && "part",
        isImport && "import",
        moved,
    ];
    const key = slotPrefixOf(prefix, slot) + end.filter(Boolean).join("-");
    return { key, slot, counter, step, writer, isOverlay, isImport, moved };
}

/** The copy that a key names; undefined for a key that the library did not write. */
export function parseKey(prefix: string, key: string): ICopyKey | undefined {
    const match = KeyPattern.exec(key.slice(prefix.length));
    if (!match) {
        return undefined;
    }
    const [, name, counter, step, writer, part, imported, moved] = match;
    const slot = unescapeName(name);
    const copy = createKey(prefix, slot, {
        counter: BigInt(counter),
        step: BigInt(step),
        writer,
        isOverlay: !!part,
        isImport: !!imported,
        moved: moved as ITags["moved"],
    });
    const isSlotName = slot !== "" && slot === slot.normalize("NFC") && [...slot].length <= MaxNameLength;
    return copy.key === key && isSlotName ? copy : undefined;
}

/** Sorts the highest counter first. */
export function newestFirst(a: IOrder, b: IOrder): number {
    return (
        Number(b.counter - a.counter) ||
        Number(b.step - a.step) ||
        Number(b.writer > a.writer) - Number(b.writer < a.writer)
    );
}

export function maxCounter(a: bigint, b = 0n): bigint {
    return a > b ? a : b;
}

/**
 * Keeps a name one segment of well-formed text that is never "." or "..", even in a store that takes keys for paths.
 */
export function escapeName(name: string): string {
    return name.replace(/[%/\\.\p{Cc}\p{Cs}]/gu, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function unescapeName(name: string): string {
    return name.replace(/%([0-9a-f]{4})/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}
