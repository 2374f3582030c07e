import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { checkCallback, check as ensure } from "../common/checks.js";
import { guard } from "../common/notify.js";
import type { Continuity } from "../plugin/continuity.js";
import type { ReadyCheck } from "../readiness/readyCheck.js";
import { bind, checkControls, type IBindings, type IMenuControls, type MenuCommand } from "./controls.js";
import { ScreenHost } from "./host.js";
import { defaultLobbyStrings, type ILobbyPanelStrings, paintLobby } from "./lobbyView.js";
import { MenuInput } from "./menuInput.js";
import type { Painter } from "./painter.js";
import { Surface } from "./surface.js";
import { defaultTheme, type IScreenTheme, withDefaults } from "./theme.js";

/** Settings of a `LobbyPanel`. */
export interface ILobbyPanelOptions {
    /**
     * The participants at this machine, who each get a button. On a client, pass the id that the server gave it.
     * Default: the game's local players; with a scene for a game, the first four participants.
     */
    playerIds?: readonly string[];
    /** Keys and gamepad of each of `playerIds`, in their order. Confirm readies or cancels; back cancels, or leaves. */
    controls?: readonly IMenuControls[];
    /**
     * Called when a player leaves the lobby. With it the panel has a Leave button, and the back key of a player who is
     * not ready leaves too. The panel is disposed before the call; the check and any connection are the game's to end.
     */
    onLeave?(): void;
    /** Colours and font. */
    theme?: Partial<IScreenTheme>;
    /** Words. */
    strings?: Partial<ILobbyPanelStrings>;
}

/**
 * Shows who is ready, and lets the players at this machine say that they are. It is open, and locks the local
 * players' move input, until its check executes, and again once the check is reset.
 */
export class LobbyPanel implements IDisposable {
    private readonly _host: ScreenHost;
    private readonly _surface: Surface;
    private readonly _strings: ILobbyPanelStrings;
    private readonly _playerIds: readonly string[] | undefined;
    private readonly _controls: readonly IMenuControls[];
    private readonly _leave?: () => void;
    private _inputs = new Map<string, MenuInput>();
    private _locks: IDisposable[] = [];
    private _seconds: Nullable<number> = null;
    private _copyState: ReadyCheck["_copyState"] = "live";

    /** `game` may be a scene, for a check that is used without a `Continuity`. */
    public constructor(
        game: Continuity | Scene,
        private readonly _check: ReadyCheck,
        options: ILobbyPanelOptions = {},
    ) {
        const { playerIds, controls = [], onLeave } = options;
        checkCallback("onLeave", onLeave);
        ensure(typeof _check?.setReady === "function", "check", "a ReadyCheck", _check);
        ensure(playerIds === undefined || Array.isArray(playerIds), "playerIds", "a list of ids", playerIds);
        ensure(Array.isArray(controls), "controls", "a list with an entry for each player", controls);
        this._playerIds = playerIds && [...new Set(playerIds)];
        this._controls = controls.map(checkControls);
        this._strings = withDefaults("strings", defaultLobbyStrings, options.strings);
        const theme = withDefaults("theme", defaultTheme, options.theme);

        const host = new ScreenHost(game, { update: (ms) => this._update(ms), dispose: () => this.dispose() });
        this._host = host;
        this._surface = new Surface(host, { name: "LobbyPanel", theme, isModal: true, paint: this._paint });
        host.listen(_check.onChangedObservable, () => this._sync());
        host.listen(_check.onExecuteObservable, () => this._sync());
        host.onPlayersChanged(() => this._sync());
        if (onLeave) {
            this._leave = () => {
                this.dispose();
                guard("onLeave", onLeave, host.report);
            };
        }
        this._sync();
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "LobbyPanel";
    }

    /** Whether it is showing. */
    public get isOpen(): boolean {
        const check = this._check;
        return !this._host.isDisposed && !check._isDisposed && !check.hasExecuted && check._copyState !== "forgotten";
    }

    /** Removes the panel, and leaves the check as it is. Disposing the game or the check does so too. */
    public dispose(): void {
        this._host.dispose();
        this._sync();
    }

    /** Updates the input locks and menu inputs after the local players, or `isOpen`, have changed. */
    private _sync(): void {
        const { isOpen, _host: host } = this;
        const locals = isOpen ? host.localPlayers : [];
        const oldLocks = this._locks;
        this._locks = locals.map((player) => player.lockMoveInput());
        oldLocks.forEach((lock) => lock.dispose());

        const defaultIds = host.game ? locals.map(({ id }) => id) : this._check.participants.slice(0, 4);
        const ids = isOpen ? (this._playerIds ?? defaultIds) : [];
        if (JSON.stringify(ids) !== JSON.stringify([...this._inputs.keys()])) {
            this._inputs.forEach((input) => input.dispose());
            this._inputs = new Map(ids.map((id, index) => [id, this._createInput(id, index, ids.length)]));
        }
        this._surface.invalidate();
        if (!isOpen) {
            this._surface.hide();
        }
    }

    private _createInput(id: string, index: number, count: number): MenuInput {
        const getBindings = (): IBindings => {
            const { keys, takes } = bind(index, count, this._controls[index]);
            // There is nothing to move between, so those keys stay the game's.
            return { keys: { ...keys, up: [], down: [], left: [], right: [] }, takes };
        };
        return new MenuInput(this._host.scene.getEngine(), getBindings, (command: MenuCommand) => {
            this._surface.invalidate();
            const canCancel = !this._isDisconnected && this._check.isParticipantReady(id);
            if (command === "confirm" && !this._isDisconnected) {
                this._toggle(id);
            } else if (command === "back" && this._leave && !canCancel) {
                this._leave();
            } else if (command === "back") {
                this._check.setReady(id, false);
            }
        });
    }

    private _toggle(id: string): void {
        this._check.setReady(id, !this._check.isParticipantReady(id));
    }

    /** A copy that has lost its server shows the last state, and can change nothing. */
    private get _isDisconnected(): boolean {
        return this._check._copyState === "disconnected";
    }

    private _update(elapsedMs: number): void {
        // A check fires nothing as it is disposed, and a panel that outlived it would lock the players for good.
        if (this._check._isDisposed) {
            return this.dispose();
        }
        if (this._copyState !== this._check._copyState) {
            this._copyState = this._check._copyState;
            this._sync();
        }
        this._inputs.forEach((input) => input.poll(elapsedMs));
        const remainingMs = this._check.countdownRemainingMs;
        const seconds = remainingMs === null ? null : Math.max(1, Math.ceil(remainingMs / 1000));
        if (seconds !== this._seconds) {
            this._seconds = seconds;
            this._surface.invalidate();
        }
        if (this.isOpen) {
            this._surface.show();
        }
    }

    private readonly _paint = (painter: Painter): void => {
        const { participants, readyCount, requiredCount } = this._check;
        const isLocal = (id: string): boolean => this._inputs.has(id);
        paintLobby(painter, {
            strings: this._strings,
            ids: [...participants.filter(isLocal), ...participants.filter((id) => !isLocal(id))],
            readyCount,
            requiredCount,
            seconds: this._seconds,
            isReady: (id) => this._check.isParticipantReady(id),
            dropped: this._check._dropped,
            isDisconnected: this._isDisconnected,
            isLocal,
            keyOf: (id) => this._inputs.get(id)?.codeOf("confirm"),
            leave: this._leave,
            toggle: (id) => this._toggle(id),
        });
    };
}
