// The key of a copy is `<game>/<profile>/<shelf>/<slot>@<counter>-<step>-<writer>`, with `-part` after an overlay.

/** Where a copy stands among the others of its profile. */
export interface IOrder {
    /** One more than the highest that the writer had listed. */
    readonly counter: bigint;
    /** 0, but for an automatic save made in `pagehide`, which keeps the counter and counts here. */
    readonly step: bigint;
    /** The running game that wrote it. It makes the key one that no other can choose. */
    readonly writer: string;
}

/** One write-once copy of a slot, as its key tells it. */
export interface ICopy extends IOrder {
    readonly key: string;
    readonly slot: string;
    /** A part save made in `pagehide`: it is laid over the copy before it when it is read. */
    readonly isOverlay: boolean;
}

const KeyPattern = /^([^/]*)@(\d+)-(\d+)-([0-9a-f]{12})(-part)?$/;

/** The start of every key of one profile's saves or data. */
export function prefixOf(gameId: string, profile: string, shelf: "saves" | "data"): string {
    return `${escape(gameId)}/${escape(profile)}/${shelf}/`;
}

/** A new writer's name. It is not from `Math.random`, which games and tests seed. */
export function createWriterName(): string {
    return crypto.getRandomValues(new BigUint64Array(1))[0].toString(16).padStart(12, "0").slice(-12);
}

/** The start of every key of one slot. A slot whose name goes on with "@" has it too. */
export function slotPrefixOf(prefix: string, slot: string): string {
    return `${prefix}${escape(slot)}@`;
}

export function createCopy(prefix: string, slot: string, order: IOrder, isOverlay: boolean): ICopy {
    const { counter, step, writer } = order;
    const rank = `${String(counter).padStart(10, "0")}-${step}-${writer}${isOverlay ? "-part" : ""}`;
    return { key: slotPrefixOf(prefix, slot) + rank, slot, counter, step, writer, isOverlay };
}

/** The copy that a key names; undefined for a key that the library did not write. */
export function parseKey(prefix: string, key: string): ICopy | undefined {
    const match = KeyPattern.exec(key.slice(prefix.length));
    if (!match) {
        return undefined;
    }
    const [, name, counter, step, writer, part] = match;
    const slot = name.replace(/%([0-9a-f]{4})/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
    const copy = createCopy(prefix, slot, { counter: BigInt(counter), step: BigInt(step), writer }, !!part);
    const isSlotName = slot !== "" && slot === slot.normalize("NFC") && [...slot].length <= 128;
    return copy.key === key && isSlotName ? copy : undefined;
}

/** Sorts the newest first. */
export function newestFirst(a: IOrder, b: IOrder): number {
    return (
        Number(b.counter - a.counter) ||
        Number(b.step - a.step) ||
        Number(b.writer > a.writer) - Number(b.writer < a.writer)
    );
}

/**
 * Keeps a name one segment of well-formed text that is never "." or "..", even in a store that takes keys for paths.
 */
function escape(name: string): string {
    return name.replace(/[%/\\.\p{Cc}\p{Cs}]/gu, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
