import type { IChannel } from "../common/channel.js";
import { checkNumber } from "../common/checks.js";
import { decodeMessage, encodeMessage } from "../common/messageText.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import { TransportChannel } from "../common/transportChannel.js";
import { MaxTimerMs } from "../readiness/update.js";

/** Options of `CreateChannelPair`. */
export interface IChannelPairOptions {
    /** Milliseconds that a message or a close takes, each way; default 0, which delivers in a microtask. */
    latencyMs?: number;
}

/** Two ends of one channel in one process, for tests and a listen server. Messages are copied, as on a socket. */
export function CreateChannelPair(options: IChannelPairOptions = {}): [IChannel, IChannel] {
    const latencyMs = checkNumber("latencyMs", options.latencyMs ?? 0, 0, MaxTimerMs);
    /** The timers of what is on its way to each end. */
    const inFlight = [new Set<ReturnType<typeof setTimeout>>(), new Set<ReturnType<typeof setTimeout>>()];

    function later(to: number, deliver: () => void): void {
        if (ends[to].isClosed) {
            return;
        }
        if (latencyMs === 0) {
            void Promise.resolve().then(deliver);
            return;
        }
        const timer = setOwnTimeout(() => {
            inFlight[to].delete(timer);
            deliver();
        }, latencyMs);
        inFlight[to].add(timer);
    }

    function createEnd(own: number, other: number): TransportChannel {
        return new TransportChannel({
            send: (message) => {
                const text = encodeMessage(message);
                later(other, () => ends[other].receive(decodeMessage(text)));
            },
            close: () => later(other, () => ends[other].end()),
            release: () => inFlight[own].forEach((timer) => clearTimeout(timer)),
        });
    }

    const ends: [TransportChannel, TransportChannel] = [createEnd(0, 1), createEnd(1, 0)];
    return ends;
}
