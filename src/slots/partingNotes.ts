import type { IIssue } from "../common/issues.js";
import type { Result } from "../common/result.js";
import { Journal } from "../storage/journal.js";
import type { CopyIndex } from "./copyIndex.js";
import { idOf, type IOrder } from "./keys.js";

/** The outcomes after which the player has lost nothing: the save is stored, or there was nothing to save. */
const Harmless = ["success", "conflict", "notInProgress", "notAuthority"];

/**
 * A browser may stop a closing page at any line. So the id of a save that is begun then is first noted in
 * `localStorage`, which is written at once, and the next load names the save if the store never got it.
 */
export class PartingNotes {
    private readonly _notes: Journal;

    public constructor(private readonly _index: CopyIndex) {
        const { place, account } = _index.store.link;
        this._notes = new Journal(["parting", typeof place === "string" ? place : null, account, _index.prefix]);
    }

    /** Notes that this copy, or a later one of its writer, is due. The returned function takes the save's result. */
    public add(order: IOrder): (result: Result) => void {
        this._notes.write(idOf(order), { length: 0, chunks: [] });
        return ({ status }) => Harmless.includes(status) && this._notes.remove(idOf(order));
    }

    /** Removes the notes of the saves that the last listing shows. With `issues`, it reports and removes the others. */
    public settle(issues?: IIssue[]): void {
        for (const id of globalThis.window ? this._notes.keys() : []) {
            const [counter, writer] = id.split("-");
            const isStored = this._index.stored.ranked.some(
                (copy) =>
                    (copy.writer === writer ? copy.counter : (copy.lineage?.counterOf(writer) ?? 0)) >= Number(counter),
            );
            if (!isStored) {
                const message = "The save that was begun as the game's page was last left was cut off, and is lost.";
                issues?.push({ code: "saveFailed", message });
            }
            if (isStored || issues) {
                this._notes.remove(id);
            }
        }
    }
}
