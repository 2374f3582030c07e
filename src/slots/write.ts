import { describe } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import { Failure, failWith, type Result, succeed } from "../common/result.js";
import type { ISlotContext } from "./context.js";
import type { ICopy, IOrder } from "./keys.js";
import { pruneAsync } from "./prune.js";
import type { Shelf } from "./shelf.js";

/** A file to store, and what the call gives back for it. */
export interface IPrepared<T> {
    readonly bytes: Uint8Array;
    readonly fields: T;
}

/** What is particular to a save, an import or profile data. */
export interface IWriteJob<T> {
    /** How it stands to another tab's saves: an automatic one is refused, a manual one ends the conflict. */
    readonly stance: "yields" | "takesOver" | "neutral";
    /** Whether `prepareNow` gives only a part, to be laid over the copy before it. */
    readonly isPart?: boolean;
    /** Called once, as soon as the order of calls allows. */
    chooseSlot(): string;
    /** Called once, before the result, also on failure. It may start other writes. */
    onSlotChosen?(slot: string): void;
    prepareAsync(slot: string, issues: IIssue[]): Promise<IPrepared<T>>;
    /** For `pagehide`. A job without it waits for its turn. */
    prepareNow?(slot: string, issues: IIssue[]): IPrepared<T>;
    /** Stops waiting for what may never come. */
    hurry?(): void;
    /** Once the copy is durable, before the result. */
    onWritten?(slot: string): void;
}

/** One new copy on its way to the store. */
export class Write<T extends object = object> {
    /** Never rejects. */
    public readonly result: Promise<Result<T>>;

    private _resolve!: (result: Result<T>) => void;
    private _slot: string | undefined;
    private _isAnnounced = false;
    private _order: IOrder | undefined;
    private _copy: ICopy | undefined;
    /** Set by whichever comes first of its turn, `pagehide` and a failure. The others then do nothing. */
    private _isDecided = false;
    private _endProvisional: ((isSaved: boolean) => void) | undefined;
    private _unhide: (() => void) | undefined;

    public constructor(
        private readonly _context: ISlotContext,
        private readonly _shelf: Shelf,
        public readonly job: IWriteJob<T>,
    ) {
        this.result = new Promise((resolve) => (this._resolve = resolve));
        void _shelf.queue.runAsync(
            () => this._admitAsync(),
            () => this._takeTurnAsync(),
        );
    }

    /** For `pagehide`: hands the copy to the store before it returns, without listing, reading or pruning. */
    public rush(): void {
        if (!this.job.prepareNow || !this._decide()) {
            return;
        }
        const issues: IIssue[] = [];
        try {
            this._checkConflict(this._shelf.listed);
            this._order ??= this._shelf.nextBlindOrder(this.job.stance === "yields");
            const copy = this._reserve(this._order, this.job.isPart);
            this._unhide = this._shelf.hide(copy);
            this._announce();
            void this._storeAsync(copy, this.job.prepareNow(copy.slot, issues), issues, false);
        } catch (error) {
            this._fail(error, issues);
        }
    }

    private async _admitAsync(): Promise<string> {
        try {
            const copies = await this._shelf.listAsync();
            if (!this._isDecided) {
                this._checkConflict(copies);
                this._order = this._shelf.nextOrder();
                this._reserve(this._order);
            }
        } catch (error) {
            if (this._decide()) {
                this._fail(error, []);
            }
        }
        this._announce();
        return this._chooseSlot();
    }

    private async _takeTurnAsync(): Promise<void> {
        const issues: IIssue[] = [];
        try {
            if (!this._isDecided) {
                const prepared = await this.job.prepareAsync(this._chooseSlot(), issues);
                if (this.job.stance === "yields") {
                    // Another tab may have saved while this one waited for its picture.
                    this._checkConflict(await this._shelf.listAsync());
                }
                if (this._decide()) {
                    await this._storeAsync(this._copy!, prepared, issues, true);
                }
            }
        } catch (error) {
            if (this._decide()) {
                this._fail(error, issues);
            }
        }
        await this.result;
        this._unhide?.();
    }

    private async _storeAsync(copy: ICopy, file: IPrepared<T>, issues: IIssue[], shouldPrune: boolean): Promise<void> {
        try {
            await this._shelf.store.createAsync(copy.key, file.bytes);
        } catch (error) {
            this._fail(error, issues);
            return;
        }
        this._endProvisional?.(true);
        if (shouldPrune) {
            await pruneAsync(this._context, this._shelf, copy, issues);
        }
        this.job.onWritten?.(copy.slot);
        this._resolve(succeed(file.fields, issues));
    }

    private _reserve(order: IOrder, isOverlay?: boolean): ICopy {
        if (this.job.stance === "takesOver") {
            this._endProvisional ??= this._shelf.knowledge.addProvisionally(this._shelf.listed);
        }
        this._copy = this._shelf.reserve(this._chooseSlot(), order, isOverlay);
        return this._copy;
    }

    private _checkConflict(copies: readonly ICopy[]): void {
        const other = this.job.stance === "yields" && this._shelf.knowledge.findConflict(copies);
        if (other) {
            const message =
                `Another tab or process has saved to this profile, in the slot ${describe(other.slot)}. Automatic ` +
                `saves are refused until a manual save, a load, a new game or takeOver().`;
            throw new Failure("conflict", message);
        }
    }

    private _chooseSlot(): string {
        return (this._slot ??= this.job.chooseSlot());
    }

    private _announce(): void {
        if (!this._isAnnounced) {
            this._isAnnounced = true;
            this.job.onSlotChosen?.(this._chooseSlot());
        }
    }

    private _decide(): boolean {
        const isFirst = !this._isDecided;
        this._isDecided = true;
        return isFirst;
    }

    private _fail(error: unknown, issues: IIssue[]): void {
        this._announce();
        this._endProvisional?.(false);
        if (this._copy) {
            this._shelf.forget(this._copy);
        }
        if (error instanceof Failure && error.status === "conflict") {
            issues.push({ code: "conflict", message: error.message });
        }
        this._resolve(failWith(error, issues));
    }
}
