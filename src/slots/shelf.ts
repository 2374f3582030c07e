import type { CheckedStore } from "./checkedStore.js";
import { createCopy, createWriterName, type ICopy, type IOrder, newestFirst, parseKey, slotPrefixOf } from "./keys.js";
import { Knowledge } from "./knowledge.js";
import { SlotQueue } from "./queue.js";

/** How far a manual save in `pagehide` counts ahead: beyond what another tab can have saved since the last listing. */
const BlindLead = 1_000_000n;

/** The copies under one prefix, which is a profile's saves or its data: what is there, and where the next one goes. */
export class Shelf {
    public readonly queue = new SlotQueue();
    public readonly knowledge: Knowledge;

    private readonly _writer = createWriterName();
    /** This game's latest copy of each slot, which may still be on its way to the store. */
    private readonly _own = new Map<string, ICopy>();
    /** Copies that `pagehide` wrote ahead of their turn, which the calls before them must not see. */
    private readonly _early = new Set<string>();
    private _listed: readonly ICopy[] | undefined;
    private _counter = 0n;
    private _step = 0n;

    public constructor(
        public readonly store: CheckedStore,
        private readonly _prefix: string,
    ) {
        this.knowledge = new Knowledge(this._writer);
        // For conflicts and for `pagehide`. If it fails, the first call lists again and reports that.
        this.queue.admitAsync(() => this.listAsync()).catch(() => {});
    }

    /** The last listing of every slot, newest first. */
    public get listed(): readonly ICopy[] {
        return this._listed ?? [];
    }

    /** Every copy, newest first. */
    public async listAsync(): Promise<readonly ICopy[]> {
        const copies = await this._findAsync(this._prefix);
        if (!this._listed) {
            // What was there when the game began is no conflict.
            this.knowledge.add(copies);
        }
        this._listed = copies;
        return copies.filter(({ key }) => !this._early.has(key));
    }

    /** The copies of one slot, newest first. It lists no others, as a menu asks this for each slot's picture. */
    public async listSlotAsync(slot: string): Promise<readonly ICopy[]> {
        const copies = await this._findAsync(slotPrefixOf(this._prefix, slot));
        return copies.filter((copy) => copy.slot === slot && !this._early.has(copy.key));
    }

    /**
     * The first empty one of "Autosave 1" to "Autosave `count`", or else the one that was saved longest ago. A part
     * save goes to the newest, since it would make an older world the one to continue from.
     */
    public chooseAutosaveSlot(count: number, isPart: boolean): string {
        const isAutosave = (slot: string): boolean => Number(/^Autosave ([1-9]\d*)$/.exec(slot)?.[1]) <= count;
        const used = [...new Set(this._copies().map(({ slot }) => slot))].filter(isAutosave);
        if (used.length > 0 && (isPart || used.length === count)) {
            return used.at(isPart ? 0 : -1)!;
        }
        let number = 1;
        while (used.includes(`Autosave ${number}`)) {
            number++;
        }
        return `Autosave ${number}`;
    }

    /** The order of a copy that follows the listing just made. */
    public nextOrder(lead = 1n): IOrder {
        this._counter = max(this._counter, this.listed[0]?.counter ?? 0n) + lead;
        return { counter: this._counter, step: 0n, writer: this._writer };
    }

    /**
     * The order of a copy made in `pagehide`, where nothing can be listed. An automatic save goes just above the
     * newest copy that this game has seen, and so below whatever another tab has saved since.
     */
    public nextBlindOrder(isAutomatic: boolean): IOrder {
        if (!isAutomatic) {
            return this.nextOrder(BlindLead);
        }
        const { counter = 0n, step = 0n } = this._copies()[0] ?? {};
        this._step = max(this._step, step) + 1n;
        return { counter, step: this._step, writer: this._writer };
    }

    /** Names a copy that is about to be written. */
    public reserve(slot: string, order: IOrder, isOverlay = false): ICopy {
        const copy = createCopy(this._prefix, slot, order, isOverlay);
        this._own.set(slot, copy);
        return copy;
    }

    /** For a copy that was deleted, or could not be written. */
    public forget({ slot, key }: ICopy): void {
        this._listed = this._listed?.filter((copy) => copy.key !== key);
        if (this._own.get(slot)?.key === key) {
            this._own.delete(slot);
        }
    }

    /** Leaves a copy out of listings until the returned function is called. */
    public hide({ key }: ICopy): () => void {
        this._early.add(key);
        return () => this._early.delete(key);
    }

    public async deleteAsync(copy: ICopy): Promise<void> {
        await this.store.deleteAsync(copy.key);
        this.forget(copy);
    }

    private async _findAsync(prefix: string): Promise<ICopy[]> {
        const keys = await this.store.listAsync(prefix);
        return keys.flatMap((key) => parseKey(this._prefix, key) ?? []).sort(newestFirst);
    }

    /** What is listed and what is on its way, newest first. */
    private _copies(): ICopy[] {
        return [...this.listed, ...this._own.values()].sort(newestFirst);
    }
}

function max(a: bigint, b: bigint): bigint {
    return a > b ? a : b;
}
