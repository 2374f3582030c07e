import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check as ensure } from "../common/checks.js";
import type { Continuity } from "../plugin/continuity.js";
import type { ReadyCheck } from "../readiness/readyCheck.js";
import { bind, checkControls, type IMenuControls, type MenuCommand } from "./controls.js";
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
    /** Keys and gamepad of each of `playerIds`, in their order. Confirm readies or cancels; back cancels. */
    controls?: readonly IMenuControls[];
    /** Colours and font. */
    theme?: Partial<IScreenTheme>;
    /** Words. */
    strings?: Partial<ILobbyPanelStrings>;
}

/**
 * Shows who is ready, and lets the players at this machine say that they are. It is open, and locks the local
 * players' move input, until its check executes, and again once the check is armed anew.
 */
export class LobbyPanel implements IDisposable {
    private readonly _host: ScreenHost;
    private readonly _surface: Surface;
    private readonly _strings: ILobbyPanelStrings;
    private readonly _playerIds: readonly string[] | undefined;
    private readonly _controls: readonly IMenuControls[];
    private _inputs = new Map<string, MenuInput>();
    private _locks: IDisposable[] = [];
    private _seconds: Nullable<number> = null;

    /** `game` may be a scene, for a check that is used without a `Continuity`. */
    public constructor(
        game: Continuity | Scene,
        private readonly _check: ReadyCheck,
        options: ILobbyPanelOptions = {},
    ) {
        const { playerIds, controls = [] } = options;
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
        if (host.game) {
            host.listen(host.game.players.onAddedObservable, () => this._sync());
            host.listen(host.game.players.onRemovedObservable, () => this._sync());
        }
        this._sync();
    }

    /** Whether it is showing. */
    public get isOpen(): boolean {
        return !this._host.isDisposed && !this._check._isDisposed && !this._check.hasExecuted;
    }

    /** Removes the panel, and leaves the check as it is. Disposing the game or the check does so too. */
    public dispose(): void {
        this._host.dispose();
        this._sync();
    }

    /** Brings locks and inputs into line with who is here, and with whether the panel is open. */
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
        const bindings = bind(index, count, this._controls[index]);
        // There is nothing to move between, so those keys stay the game's.
        bindings.keys = { ...bindings.keys, up: [], down: [], left: [], right: [] };
        return new MenuInput(this._host.scene.getEngine(), bindings, (command: MenuCommand) => {
            this._surface.invalidate();
            if (command === "confirm") {
                this._toggle(id);
            } else if (command === "back") {
                this._check.setReady(id, false);
            }
        });
    }

    private _toggle(id: string): void {
        this._check.setReady(id, !this._check.isParticipantReady(id));
    }

    private _update(elapsedMs: number): void {
        // A check fires nothing as it is disposed, and a panel that outlived it would lock the players for good.
        if (this._check._isDisposed) {
            return this.dispose();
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
            keyOf: (id) => this._inputs.get(id)?.codeOf("confirm"),
            toggle: (id) => this._toggle(id),
        });
    };
}
