// Where synced saves lie. The remote store has each upload under `synced/<account>/<id>`, as a frame (frame.ts) with
// the head { id, key, length, checksum, heads, tags, deleted, replaces }; see remoteCopies.ts and uploadIds.ts. A
// device drops a copy only when a head names it as deleted or replaced.
//
// The local store has blobs and tombstones under `%accounts/<account>/copies/` (localCopies.ts), and under
// `%accounts/<account>/ledger/<number>` a frame with the device's id, `heads`, `deleted` and the ids of its own blobs
// (ledger.ts). A save server's keys are in account.ts, with each segment of a client's key escaped.
import type { Nullable } from "@babylonjs/core/types.js";
import type { Removal } from "../common/storeLink.js";
import type { Download } from "./download.js";
import type { ILocalCopy, LocalCopies } from "./localCopies.js";

/** An account's blobs as the game sees them. No call waits for the remote, except a read of an early download. */
export class Replica {
    /** By name, the downloads of the first sync, which are listed before they have arrived so that "Continue" is quick. */
    public readonly early = new Map<string, Download>();
    /** The names of copies that are no longer listed, although the local store may still have them. */
    public readonly hidden = new Set<string>();

    /** By key, the copy that the last listing showed. */
    private readonly _known = new Map<string, ILocalCopy>();
    private readonly _creating = new Set<string>();

    public constructor(private readonly _copies: LocalCopies) {}

    public async listAsync(prefix: string, signal?: AbortSignal): Promise<string[]> {
        return [...new Set((await this._findAsync(prefix, signal)).map(({ key }) => key))];
    }

    public async readAsync(key: string, maxBytes?: number, signal?: AbortSignal): Promise<Nullable<Uint8Array>> {
        const read = (copy: ILocalCopy): Promise<Nullable<Uint8Array>> =>
            (copy.hasBlob ? undefined : this.early.get(copy.name))?.readAsync(maxBytes) ??
            this._copies.readAsync(copy, maxBytes, signal);
        const known = this._known.get(key);
        const bytes = known && !this.hidden.has(known.name) && (await read(known));
        if (bytes) {
            return bytes;
        }
        const [found] = await this._copiesOfAsync(key, signal);
        return found ? read(found) : null;
    }

    public prefetch(key: string): void {
        const download = this.early.get(this._known.get(key)?.name ?? "");
        download?.fetchAsync().catch(() => {});
    }

    /** It writes before it knows whether the key is free, as `pagehide` leaves no time to ask, and takes that back if not. */
    public async createAsync(key: string, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean> {
        if (this._creating.has(key)) {
            return false;
        }
        const copy = this._copies.newCopy(key);
        this._creating.add(key);
        try {
            // A listing that fails must not fail a save that is stored.
            const listing = this._copiesOfAsync(key, signal).catch(() => []);
            const [existing, isWritten] = await Promise.all([listing, this._copies.writeAsync(copy, bytes, signal)]);
            if (existing.some(({ name }) => name !== copy.name)) {
                await this._copies.removeAsync(copy, "deleted");
                this._known.delete(key);
                return false;
            }
            this._known.set(key, copy);
            return isWritten;
        } finally {
            this._creating.delete(key);
        }
    }

    /** Removes each copy of the key: two devices may both have made it. */
    public async removeAsync(key: string, removal: Removal): Promise<void> {
        // A pruned copy goes from listings at once, so that a save need not wait for its tombstone.
        const known = removal === "pruned" ? this._known.get(key) : undefined;
        const finding = this._copiesOfAsync(key);
        if (known) {
            this.hidden.add(known.name);
        }
        try {
            for (const copy of new Map(
                [...(await finding), ...(known ? [known] : [])].map((each) => [each.name, each]),
            ).values()) {
                await this._copies.removeAsync(copy, removal);
                this.early.delete(copy.name);
            }
            this._known.delete(key);
        } finally {
            this.hidden.delete(known?.name ?? "");
        }
    }

    private async _copiesOfAsync(key: string, signal?: AbortSignal): Promise<ILocalCopy[]> {
        return (await this._findAsync(key, signal)).filter((copy) => copy.key === key);
    }

    /** The listed copies with this prefix. Among those of one key, the one to read comes first. */
    private async _findAsync(prefix: string, signal?: AbortSignal): Promise<ILocalCopy[]> {
        // A download may arrive, or a hidden copy go, just too late for the scan.
        const [earlyBefore, hiddenBefore] = [[...this.early.values()], [...this.hidden]];
        const scanned = await this._copies.scanAsync(prefix, signal);
        const early = [...earlyBefore, ...this.early.values()]
            .map(({ copy }) => copy)
            .filter(({ key }) => key.startsWith(prefix));
        const hidden = new Set([...hiddenBefore, ...this.hidden]);
        const found = [...new Map([...early, ...scanned].map((copy) => [copy.name, copy])).values()]
            .filter(({ name, removals }) => removals.length === 0 && !hidden.has(name))
            .sort((a, b) => (a.name < b.name ? -1 : 1));
        for (const key of this._known.keys()) {
            if (key.startsWith(prefix)) {
                this._known.delete(key);
            }
        }
        found.forEach((copy) => this._known.has(copy.key) || this._known.set(copy.key, copy));
        return found;
    }
}
