import type { IIssue } from "../common/issues.js";
import type { Failure } from "../common/result.js";
import type { Removal } from "../common/storeLink.js";
import { Catalog, type ISlot } from "./catalog.js";
import type { CheckedStore } from "./checkedStore.js";
import { ConflictTracker } from "./conflictTracker.js";
import { type ICopy, listedButMissing, MaxRelistings } from "./copies.js";
import { EndedRuns, runIdOf } from "./endedRuns.js";
import { createRandomId, type ICopyKey, type IOrder, LostSuffix, maxCounter, parseKey, slotPrefixOf } from "./keys.js";
import { awaitLateWritesAsync } from "./lateWrites.js";
import { SlotQueue } from "./queue.js";

/** Keeps a listing within the process's limit of open files. */
const MaxParallelReads = 64;

/** The copies under one prefix, which is a profile's saves or its data: those stored, and those on their way. */
export class CopyIndex {
    public readonly queue = new SlotQueue();
    public readonly conflicts: ConflictTracker;
    /** As of the last listing. Their copies are in no slot. */
    public endedRuns: EndedRuns;
    /** The first listing. */
    public readonly opened: Promise<unknown>;

    private readonly _writer = createRandomId();
    /** The last listing, by key. A copy never changes, so its front is read once. */
    private _listed = new Map<string, ICopy>();
    /** This game's copies that no listing has had the chance to show yet, and whether the store has them. */
    private readonly _pending = new Map<ICopy, boolean>();
    /** Keys that `pagehide` wrote ahead of their turn, which the calls before them must not see. */
    private readonly _hidden = new Set<string>();
    private _catalog: Catalog | undefined;
    private _listingsBegun = 0;
    /** The number of the listing in `_listed`; 0 before the first. */
    private _listing = 0;
    private _counter = 0n;
    /** Why the last listing may lack the saves of other devices. */
    private _whyNotSynced: string | undefined;

    /** `_readFrontAsync` gives null for a copy that has gone. */
    public constructor(
        public readonly store: CheckedStore,
        public readonly prefix: string,
        private readonly _readFrontAsync: (key: ICopyKey) => Promise<ICopy | null>,
        private readonly _onListed?: () => void,
    ) {
        this.conflicts = new ConflictTracker(this._writer);
        this.endedRuns = new EndedRuns(prefix, []);
        const lateWrites = awaitLateWritesAsync(store, prefix);
        // For conflicts and for `pagehide`. If it fails, the first call lists again and reports that.
        this.opened = this.queue.admitAsync(() => lateWrites.then(() => this.listAsync()));
        this.opened.catch(() => {});
    }

    public get isListed(): boolean {
        return this._listing > 0;
    }

    /** Whether the store has a copy of this game's that the last listing does not show. */
    public get hasUnlistedWrites(): boolean {
        return [...this._pending.values()].includes(true);
    }

    /** The order that `nextOrder` would give now. */
    public get upcoming(): IOrder {
        return { counter: this._counter + 1n, step: 0n, writer: this._writer };
    }

    /** The slots of the last listing. */
    public get stored(): Catalog {
        return (this._catalog ??= this._catalogOf(
            [...this._listed.values()].filter(({ key }) => !this._hidden.has(key)),
        ));
    }

    /** The slots as they will be once this game's waiting saves have landed. */
    public get planned(): Catalog {
        const pending = [...this._pending.keys()].filter(({ key }) => !this._listed.has(key));
        return pending.length + this._hidden.size > 0
            ? this._catalogOf([...this._listed.values(), ...pending])
            : this.stored;
    }

    /** Lists the store, and reads the fronts that are new or that `shouldReread` picks. */
    public async listAsync(shouldReread = (_copy: ICopy): boolean => false): Promise<Catalog> {
        const listing = ++this._listingsBegun;
        const landed = [...this._pending].filter(([, hasLanded]) => hasLanded);
        const [copies, endedRuns, whyNotSynced] = await this._readAllAsync(shouldReread);
        if (listing > this._listing) {
            const isFirst = !this.isListed;
            this._listing = listing;
            this._listed = copies;
            this.endedRuns = endedRuns;
            this._whyNotSynced = whyNotSynced;
            this._catalog = undefined;
            landed.forEach(([copy]) => this._pending.delete(copy));
            copies.forEach(({ counter }) => (this._counter = maxCounter(this._counter, counter)));
            if (isFirst) {
                // What was there when the game began is no conflict.
                this.conflicts.accept(this.stored);
            }
            this._onListed?.();
        }
        return this.stored;
    }

    /** Adds "notSynced" if the last listing was made without the saves of other devices. */
    public reportIfNotSynced(issues: IIssue[]): void {
        if (this._whyNotSynced) {
            issues.push({ code: "notSynced", message: this._whyNotSynced });
        }
    }

    /** One slot. It lists the others only when this one has changed, as a menu asks for each slot's picture. */
    public async slotAsync(name: string): Promise<ISlot | undefined> {
        const slot = this.stored.find(name);
        if (slot && !slot.readOrder.some(({ fault }) => fault)) {
            const storedName = slot.copies[0].slot;
            const listed = this._parseKeys(await this.store.listAsync(slotPrefixOf(this.prefix, storedName)));
            const keys = listed.filter((copy) => copy.slot === storedName);
            const known = this.stored.storedIn(storedName);
            if (keys.length === known.length && keys.every(({ key }) => known.some((copy) => copy.key === key))) {
                return this.stored.find(name);
            }
        }
        return (await this.listAsync((copy) => !!copy.fault && copy.slot === name)).find(name);
    }

    /** The order of a new copy: `lead` above every counter that this game has seen. */
    public nextOrder(lead = 1n): IOrder {
        this._counter += lead;
        return { counter: this._counter, step: 0n, writer: this._writer };
    }

    /** Counts a copy that is about to be written. */
    public reserve(copy: ICopy): void {
        this._pending.set(copy, false);
    }

    /** Hands a reserved copy to the store before it returns. */
    public async createAsync(copy: ICopy, bytes: Uint8Array): Promise<void> {
        await this.store.createAsync(copy.key, bytes);
        this._pending.set(copy, true);
    }

    /** Whether this running game has written a copy. */
    public isOwn({ writer }: ICopyKey): boolean {
        return writer === this._writer;
    }

    /** Whether a reserved copy is stored or on its way. */
    public has(copy: ICopy): boolean {
        return this._pending.has(copy) || this._listed.has(copy.key);
    }

    /** For a copy that was deleted, or could not be written. */
    public forget({ key }: ICopy): void {
        this._listed.delete(key);
        this._pending.forEach((_, copy) => copy.key === key && this._pending.delete(copy));
        this._catalog = undefined;
    }

    /** Leaves a new copy out of `stored` until the returned function is called. */
    public hide({ key }: ICopy): () => void {
        this._hidden.add(key);
        return () => {
            this._hidden.delete(key);
            this._catalog = undefined;
        };
    }

    public async deleteAsync(copy: ICopy, removal?: Removal): Promise<void> {
        await this.store.deleteAsync(copy.key, removal);
        this.forget(copy);
        if (copy.moved === "lost") {
            await this.store.deleteAsync(copy.key + LostSuffix);
        }
    }

    /** Records that a run has ended, and deletes what other tabs have saved of ended runs. */
    public async endRunAsync(run: string): Promise<void> {
        await this.listAsync();
        await this.endedRuns.addAsync(this.store, run);
        await this.listAsync();
        for (const copy of [...this._listed.values()].filter((each) => this.endedRuns.has(runIdOf(each)))) {
            await this.deleteAsync(copy);
        }
    }

    private _catalogOf(copies: readonly ICopy[]): Catalog {
        return new Catalog(copies.filter((copy) => !this.endedRuns.has(runIdOf(copy))));
    }

    private _parseKeys(keys: readonly string[]): ICopyKey[] {
        return keys.flatMap((key) => parseKey(this.prefix, key) ?? []);
    }

    private async _readAllAsync(
        shouldReread: (copy: ICopy) => boolean,
    ): Promise<[Map<string, ICopy>, EndedRuns, string | undefined]> {
        const known = new Map([...this._listed].filter(([, copy]) => !shouldReread(copy)));
        for (let relistings = 0; ; relistings++) {
            const listed = await this.store.listAsync(this.prefix);
            const whyNotSynced = this.store.link.whyNotSynced?.();
            const keys = this._parseKeys(listed);
            const markers = new Set(listed.filter((key) => key.endsWith(LostSuffix)));
            const withMarker = (copy: ICopy): ICopy =>
                markers.has(copy.key + LostSuffix) ? { ...copy, moved: "lost" } : copy;
            const unread = keys.filter(({ key }) => !known.has(key));
            let hasGone = false;
            const work = async (): Promise<void> => {
                for (let next = unread.pop(); next; next = unread.pop()) {
                    const key = next;
                    const copy = await this._readFrontAsync(key).catch((fault: Failure) => ({ ...key, fault }));
                    known.set(key.key, copy ?? { ...key, fault: listedButMissing() });
                    hasGone ||= !copy;
                }
            };
            await Promise.all(unread.slice(0, MaxParallelReads).map(work));
            // A copy that has gone was pruned by another tab since the listing, so there is a newer one.
            if (!hasGone || relistings === MaxRelistings) {
                return [
                    new Map(keys.map(({ key }) => [key, withMarker(known.get(key)!)])),
                    new EndedRuns(this.prefix, listed),
                    whyNotSynced,
                ];
            }
        }
    }
}
