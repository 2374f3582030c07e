import { setOwnTimeout } from "../common/ownCallbacks.js";

/** The timeout passes in this many steps. The peer is pinged after the first. */
const Steps = 4;

/**
 * Notices a peer that has gone silent. Only this end's timers are involved: the peer answers a ping as it arrives,
 * so a hidden tab, whose timers may run once a minute, still answers in time.
 * It counts timers and reads no clock. After this end has stalled or slept, one step has passed and not the whole
 * timeout, so the answers that wait unread are heard first.
 */
export class SilenceTimer {
    private _timer?: ReturnType<typeof setTimeout>;

    public constructor(
        private readonly _timeoutMs: number,
        private readonly _ping: () => void,
        private readonly _onSilent: () => void,
    ) {
        this.restart();
    }

    /** The peer has been heard. */
    public restart(): void {
        this.stop();
        this._wait(1);
    }

    public stop(): void {
        clearTimeout(this._timer);
    }

    private _wait(step: number): void {
        this._timer = setOwnTimeout(() => {
            if (step === Steps) {
                this._onSilent();
                return;
            }
            this._wait(step + 1);
            if (step === 1) {
                this._ping();
            }
        }, this._timeoutMs / Steps);
        // A Node program whose channels are all in its own process must still be able to end.
        this._timer.unref?.();
    }
}
