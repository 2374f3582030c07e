import type { ISection } from "../common/records.js";
import { partsIn } from "../format/chunks.js";
import { extraOf, keyOf, metadataOf } from "./metadata.js";
import type { PendingRecords } from "./pending.js";

/**
 * The keys of the spawns that are with a player, in a cell, or in a map outside its cells.
 * For a player, also the keys of the cells that hold something that the player carries.
 */
export function waitingFor(pending: PendingRecords, key: string): string[] {
    return (pending.index ??= new WaitingIndex(pending)).get(key);
}

/** From the key of a player, cell or map to the keys of the pending sections that wait for it. */
export class WaitingIndex {
    private readonly _waiting = new Map<string, Set<string>>();
    private readonly _awaited = new Map<string, readonly string[]>();

    public constructor(private readonly _pending: PendingRecords) {
        _pending.sections().forEach((section) => this.add(section));
    }

    public get(key: string): string[] {
        return [...(this._waiting.get(key) ?? [])];
    }

    public add(section: ISection): void {
        const awaited = this._awaitedBy(section);
        this._awaited.set(section.key, awaited);
        awaited.forEach((key) =>
            this._waiting.set(key, (this._waiting.get(key) ?? new Set<string>()).add(section.key)),
        );
    }

    public remove(key: string): void {
        for (const awaited of this._awaited.get(key) ?? []) {
            const keys = this._waiting.get(awaited);
            if (keys?.delete(key) && keys.size === 0) {
                this._waiting.delete(awaited);
            }
        }
        this._awaited.delete(key);
    }

    private _awaitedBy(section: ISection): string[] {
        const { kind, player, cell, map } = metadataOf(section);
        if (kind === "spawn") {
            const place = cell === undefined ? keyOf("map", "", map) : keyOf("cell", cell, map);
            return [player === undefined ? place : keyOf("player", player)];
        }
        // Nothing of the part "world" is carried, so most cells need no decoding.
        const records =
            kind === "cell" && partsIn(section).some((part) => part !== "world") ? this._pending.read(section) : [];
        return records
            .flatMap((record) => extraOf(record).parent ?? [])
            .flatMap((anchor) => (anchor.player === undefined ? [] : keyOf("player", anchor.player)));
    }
}
