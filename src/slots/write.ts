import { describe } from "../common/checks.js";
import { type IIssue, messageOf } from "../common/issues.js";
import { Failure, failWith, type Result, succeed } from "../common/result.js";
import { nextTaskAsync } from "../format/steps.js";
import type { ISlotContext } from "./context.js";
import type { ICopy } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import { createKey, type ICopyKey, UnlistedLead } from "./keys.js";
import { pruneAsync, PruneWaitMs } from "./prune.js";
import { withTimeoutAsync } from "./timeout.js";

/** A file to store, and what the call gives back for it. */
export interface IPrepared<T> {
    readonly bytes: Uint8Array;
    readonly fields: T;
    /** Equal for two files that hold the same state of the game. */
    readonly fingerprint?: string;
}

/** What is particular to a save, an import or profile data. */
export interface IWriteJob<T> {
    readonly isAutomatic?: boolean;
    readonly isImport?: boolean;
    /** Called once, as soon as the order of calls allows. */
    chooseSlot(): string;
    /** Called once, before the result, also on failure. It may start other writes. */
    onSlotChosen?(slot: string): void;
    /** Called once, in the order of calls. It adds what is known of the copy's front, or throws to refuse the write. */
    admit?(key: ICopyKey): ICopy;
    prepareAsync(slot: string, issues: IIssue[]): Promise<IPrepared<T>>;
    /** For `pagehide`. A job without it waits for its turn. */
    prepareNow?(slot: string, issues: IIssue[]): IPrepared<T>;
    /** Whether `prepareNow` gives only a part, to be laid over the copy before it. */
    isOverlay?(slot: string): boolean;
    /** Before a copy is encoded for a page that may end at any moment. */
    onParting?(copy: ICopy): void;
    /** Stops waiting for a picture, whose frame may never come. */
    skipPicture?(): void;
    /** Once the copy is durable, before the result. It may throw a `Failure` to be the result. */
    onStored?(copy: ICopy): void;
    /** Before the result, when nothing was stored. */
    onFailed?(): void;
}

/** One new copy on its way to the store. */
export class Write<T extends object = object> {
    /** Never rejects. */
    public readonly result: Promise<Result<T>>;

    private _resolve!: (result: Result<T>) => void;
    /** Resolves when the earlier calls on its slot have ended. */
    private readonly _turn: Promise<void>;
    private _slot: string | undefined;
    private _isAnnounced = false;
    private _copy: ICopy | undefined;
    private _fingerprint: string | undefined;
    /** Set by whichever comes first of its turn, `pagehide` and a failure. The others then do nothing. */
    private _isDecided = false;
    private _unhide: (() => void) | undefined;

    /** With `_repeats`, it goes to that write's slot, and is not stored at all if it holds the same state. */
    public constructor(
        private readonly _context: ISlotContext,
        private readonly _index: CopyIndex,
        public readonly job: IWriteJob<T>,
        private _repeats?: Write<T>,
    ) {
        this.result = new Promise((resolve) => (this._resolve = resolve));
        this._turn = new Promise((resolve) => {
            void _index.queue.runAsync(
                () => this._admitAsync(),
                () => (resolve(), this._takeTurnAsync()),
            );
        });
    }

    /**
     * Hands the copy to the store before it returns, without listing or reading. Unless the page `isLeaving`, which
     * leaves no later chance, that needs an earlier listing, and the slot is pruned in the write's turn.
     */
    public writeNow(isLeaving: boolean): void {
        const { job, _index: index } = this;
        if (!job.prepareNow || !(isLeaving || index.isListed) || !this._decide()) {
            return;
        }
        const issues: IIssue[] = [];
        try {
            const admitted = this._copy ?? this._admit(job.isAutomatic ? 1n : UnlistedLead);
            index.forget(admitted);
            const tags = { ...admitted, isOverlay: job.isOverlay?.(admitted.slot) };
            const copy = (this._copy = { ...admitted, ...createKey(index.prefix, admitted.slot, tags) });
            index.reserve(copy);
            this._unhide = index.hide(copy);
            job.onParting?.(copy);
            this._announce();
            void this._storeAsync(copy, job.prepareNow(copy.slot, issues), issues, !isLeaving);
        } catch (error) {
            this._fail(error, issues);
        }
    }

    private async _admitAsync(): Promise<string> {
        try {
            // The call has captured the game, which is enough work for one task.
            await nextTaskAsync();
            await this._index.listAsync();
            if (!this._isDecided) {
                this._index.reserve(this._admit());
            }
        } catch (error) {
            if (this._decide()) {
                this._fail(error, []);
            }
        }
        this._announce();
        return this._chooseSlot();
    }

    private _admit(lead?: bigint): ICopy {
        const { job, _index: index } = this;
        const key = createKey(index.prefix, this._chooseSlot(), { ...index.nextOrder(lead), isImport: job.isImport });
        return (this._copy = job.admit?.(key) ?? key);
    }

    private async _takeTurnAsync(): Promise<void> {
        const issues: IIssue[] = [];
        try {
            if (!this._isDecided) {
                const prepared = await this.job.prepareAsync(this._chooseSlot(), issues);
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
        this._repeats = undefined;
    }

    private async _storeAsync(copy: ICopy, file: IPrepared<T>, issues: IIssue[], shouldPrune: boolean): Promise<void> {
        const earlier = this._repeats;
        if (earlier?._copy && earlier._fingerprint === file.fingerprint && this._index.has(earlier._copy)) {
            this._index.forget(copy);
            this._copy = earlier._copy;
            this._fingerprint = file.fingerprint;
            this._resolve({ ...(await earlier.result), issues: [] });
            return;
        }
        this._index.store.link.deferUploads?.(this.result);
        try {
            const created = this._index.createAsync(copy, file.bytes);
            // Only now may a repeat rely on this write: Firefox can stop a closing tab's script at any line.
            this._fingerprint = file.fingerprint;
            await created;
        } catch (error) {
            this._fail(error, issues);
            return;
        }
        if (shouldPrune) {
            await this._turn;
            this._unhide?.();
            await this._pruneAsync(copy, issues);
        }
        try {
            this.job.onStored?.(copy);
            this._resolve(succeed(file.fields, issues));
        } catch (error) {
            this._resolveWithFailure(error, issues);
        }
    }

    /** The save is durable by now, so a prune that fails or hangs is only an issue: of the call, or later of the game. */
    private async _pruneAsync(copy: ICopy, issues: IIssue[]): Promise<void> {
        let report = (issue: IIssue): void => void issues.push(issue);
        const pruning = pruneAsync(this._context, this._index, copy).catch((error) => {
            const message = `Older copies of ${describe(copy.slot)} stay until its next save. ${messageOf(error)}`;
            report({ code: "pruneFailed", message });
        });
        await withTimeoutAsync(pruning, PruneWaitMs, () => void (report = this._context.report));
    }

    private _chooseSlot(): string {
        return (this._slot ??= this._repeats?._chooseSlot() ?? this.job.chooseSlot());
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
        this.job.onFailed?.();
        if (this._copy) {
            this._index.forget(this._copy);
        }
        this._resolveWithFailure(error, issues);
    }

    private _resolveWithFailure(error: unknown, issues: IIssue[]): void {
        if (error instanceof Failure && error.status === "conflict") {
            issues.push({ code: "conflict", message: error.message });
        }
        this._resolve(failWith(error, issues));
    }
}
