import type { ILedgerState, Ledger } from "./ledger.js";
import type { ILocalCopy, LocalCopies } from "./localCopies.js";
import type { RemoteCopies } from "./remoteCopies.js";
import type { Replica } from "./replica.js";

/** What both directions of a sync work on. */
export interface ISyncParts {
    readonly local: LocalCopies;
    readonly remote: RemoteCopies;
    readonly ledger: Ledger;
    readonly replica: Replica;
}

/** The id of a copy's upload; undefined for one that was made here and has none yet. */
export function uploadIdOf({ download, name }: ILocalCopy, { ids }: ILedgerState): string | undefined {
    return download?.id ?? ids.get(name);
}

/** Whether some device has deleted the copy, as far as the ledger knows. */
export function isDeleted(copy: ILocalCopy, state: ILedgerState): boolean {
    const id = uploadIdOf(copy, state);
    return id !== undefined && state.deleted.has(id);
}

/** What the keys of one slot's copies have in common. */
export function slotOf({ key }: ILocalCopy): string {
    return key.slice(0, key.lastIndexOf("@") + 1) || key;
}

/** The counter in the key of a save's copy; 0 for any other key. */
export function counterOf({ key }: { key: string }): number {
    return Number(/@(\d+)-\d+-[0-9a-f]{12}[^@]*$/.exec(key)?.[1] ?? 0);
}
