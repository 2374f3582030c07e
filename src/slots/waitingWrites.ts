import { fail, type Result, succeed } from "../common/result.js";
import type { Write } from "./write.js";

const LeavingEvents = ["beforeunload", "pagehide", "unload"];
/** After these the page may run on, but it may also be frozen or discarded before its next task. */
const PausingEvents = ["beforeunload", "visibilitychange", "freeze"];
const LingerMs = 100;
const MaxLingerLoops = 2_000_000;

/** The writes that have not landed, and what happens to them when the page is hidden or left. */
export class WaitingWrites {
    private readonly _writes = new Set<Write>();
    private readonly _removeListeners: (() => void)[] = [];
    private _isLeaving = false;
    private _lingerMs = LingerMs;

    /** `onReturn` runs when the page is shown again after it was hidden or left. */
    public constructor(onReturn: () => void) {
        const on = (target: EventTarget | undefined, type: string, listener: () => void): void => {
            target?.addEventListener?.(type, listener);
            this._removeListeners.push(() => target?.removeEventListener?.(type, listener));
        };
        on(globalThis.document, "visibilitychange", () => (this.isPageAway ? this._followPage() : onReturn()));
        on(globalThis.document, "freeze", () => this._followPage());
        on(globalThis.window, "pageshow", () => {
            this._isLeaving = false;
            this._lingerMs = LingerMs;
            onReturn();
        });
        on(globalThis.window, "pagehide", () => {
            this._isLeaving = true;
            this._followPage();
        });
    }

    public get isEmpty(): boolean {
        return this._writes.size === 0;
    }

    /** Whether the page is hidden or is being left. */
    public get isPageAway(): boolean {
        return (
            this._isLeaving ||
            LeavingEvents.includes(currentEventType()) ||
            globalThis.document?.visibilityState === "hidden"
        );
    }

    /** `onQueued` runs once the write has its place in the order of calls, and before it can begin. */
    public add<T extends object>(write: Write<T>, onQueued?: () => void): Promise<Result<T>> {
        this._writes.add(write);
        void write.result.then(() => this._writes.delete(write));
        onQueued?.();
        // The game's listener may have come before ours.
        this._isLeaving ||= currentEventType() === "pagehide";
        this._followPage();
        return write.result;
    }

    /** Resolves when the writes that wait now have ended, and fails when one of them did. */
    public async flushAsync(): Promise<Result> {
        const results = [...this._writes].map((write) => write.result);
        this._skipPictures();
        const failures = (await Promise.all(results)).filter((result) => !result.ok);
        // A save that met a conflict is stored, so any other failure matters more.
        const failed = failures.find(({ status }) => status !== "conflict") ?? failures[0];
        // The issues stay with the save's own result, so that nobody hears them twice.
        return failed ? fail(failed.status, failed.message) : succeed({});
    }

    public dispose(): void {
        this._removeListeners.splice(0).forEach((remove) => remove());
        // A game that is disposed as its page goes leaves nobody to hear `pagehide`.
        if (LeavingEvents.includes(currentEventType())) {
            this._writeNow();
        }
        this._skipPictures();
    }

    private _followPage(): void {
        if (this._isLeaving) {
            this._writeNow();
        } else if (this.isPageAway && PausingEvents.includes(currentEventType())) {
            this._writes.forEach((write) => write.writeNow(false));
        }
        if (this.isPageAway) {
            this._skipPictures();
        }
    }

    private _writeNow(): void {
        this._writes.forEach((write) => write.writeNow(true));
        if (this._writes.size > 0 && globalThis.window?.event?.isTrusted) {
            this._linger();
        }
    }

    /**
     * Keeps the page alive for a moment. Unless it has done so lately, Chromium looks up the quota before it commits,
     * and drops the write if the page goes first. Each further wait is half as long, so that they add up to little.
     */
    private _linger(): void {
        const end = performance.now() + this._lingerMs;
        this._lingerMs /= 2;
        for (let loops = 0; loops < MaxLingerLoops && performance.now() < end; loops++) {
            // The count ends the wait under a test's stopped clock.
        }
    }

    private _skipPictures(): void {
        this._writes.forEach((write) => write.job.skipPicture?.());
    }
}

/** The type of the event whose listener is running, if any. */
function currentEventType(): string {
    return globalThis.window?.event?.type ?? "";
}
