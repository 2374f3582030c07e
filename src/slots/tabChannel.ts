import type { IDisposable } from "@babylonjs/core/scene.js";

/** Tells the other tabs of one game that a profile's saves may have changed, and hears them say so. */
export class TabChannel implements IDisposable {
    private _listening: BroadcastChannel | undefined;

    public constructor(
        private readonly _gameId: string,
        private readonly _onMessage: (profile: unknown) => void,
    ) {}

    public listen(): void {
        this._listening ??= this._open();
    }

    /** It also works once disposed, for a save that lands later. */
    public post(profile: string): void {
        const channel = this._listening ?? this._open();
        channel?.postMessage(profile);
        if (!this._listening) {
            channel?.close();
        }
    }

    public dispose(): void {
        this._listening?.close();
        this._listening = undefined;
    }

    /** Undefined under jsdom, which has no other tabs. */
    private _open(): BroadcastChannel | undefined {
        if (!globalThis.BroadcastChannel) {
            return undefined;
        }
        const channel = new BroadcastChannel(`babylon-continuity:${this._gameId}`);
        channel.onmessage = ({ data }) => this._onMessage(data);
        // In Node an open channel would keep the process alive.
        (channel as { unref?(): void }).unref?.();
        return channel;
    }
}
