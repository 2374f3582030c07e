import { fail, type Result, succeed } from "../common/result.js";
import type { Write } from "./write.js";

const LeavingEvents = ["beforeunload", "pagehide", "unload"];
const LingerMs = 100;
const MaxLingerLoops = 2_000_000;

/** The writes that have not landed, and what happens to them when the page is hidden or left. */
export class WaitingWrites {
    private readonly _writes = new Set<Write>();
    private readonly _removeListeners: (() => void)[] = [];
    private _isLeaving = false;
    private _lingerMs = LingerMs;

    public constructor() {
        const on = (target: EventTarget | undefined, type: string, listener: () => void): void => {
            target?.addEventListener?.(type, listener);
            this._removeListeners.push(() => target?.removeEventListener?.(type, listener));
        };
        on(globalThis.document, "visibilitychange", () => this._followPage());
        on(globalThis.window, "pageshow", () => {
            this._isLeaving = false;
            this._lingerMs = LingerMs;
        });
        on(globalThis.window, "pagehide", () => {
            this._isLeaving = true;
            this._followPage();
        });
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
        this._hurry();
        const failed = (await Promise.all(results)).find((result) => !result.ok);
        // The issues stay with the save's own result, so that nobody hears them twice.
        return failed && !failed.ok ? fail(failed.status, failed.message) : succeed({});
    }

    public dispose(): void {
        this._removeListeners.splice(0).forEach((remove) => remove());
        // A game that is disposed as its page goes leaves nobody to hear `pagehide`.
        if (LeavingEvents.includes(currentEventType())) {
            this._rush();
        }
        this._hurry();
    }

    private _followPage(): void {
        if (this._isLeaving) {
            this._rush();
        }
        if (this._isLeaving || globalThis.document?.visibilityState === "hidden") {
            this._hurry();
        }
    }

    private _rush(): void {
        this._writes.forEach((write) => write.rush());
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

    private _hurry(): void {
        this._writes.forEach((write) => write.job.hurry?.());
    }
}

/** The type of the event whose listener is running, if any. */
function currentEventType(): string {
    return globalThis.window?.event?.type ?? "";
}
