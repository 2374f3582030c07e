import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { describe } from "../common/checks.js";
import type { Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { failWith, type Result } from "../common/result.js";
import type { Player } from "../players/player.js";
import type { Continuity } from "../plugin/continuity.js";
import { followServerAsync, type IGameLink, linkOf, pinCell } from "../plugin/link.js";
import { decodeArgs } from "./mapArgs.js";
import type { MessageOf } from "./messages.js";

/**
 * What a `NetClient` does to a game: it follows the server's map, loads the cell asked about and locks the input.
 * It passes from one client to the next on a reconnect, so that a map which is open already stays open.
 */
export class ClientGame implements IDisposable {
    private readonly _link: IGameLink;
    private readonly _hooks: IDisposable[];
    private _map: Nullable<{ build: string; isOpen: boolean }> = null;
    private _pin: Nullable<{ cell: string; hook: IDisposable }> = null;
    private _lock: Nullable<{ player: Player; hook: IDisposable }> = null;
    /** The id of this machine's player while the server has it stopped. */
    private _stoppedId: Nullable<string> = null;

    public constructor(private readonly _game: Continuity) {
        this._link = linkOf(_game);
        this._link.authority.isClient = true;
        // From now on only the server holds anyone.
        _game.players.releaseAll();
        this._hooks = [
            listen(_game.players.onAddedObservable, () => this._updateLock()),
            listen(_game.players.onRemovedObservable, () => this._updateLock()),
        ];
    }

    /** Opens the server's map, unless this very build of it is open or on its way. */
    public follow({ map, build, argsLength }: MessageOf<"map">, argsText: string, report: Report): void {
        if (this._map?.build === build) {
            return;
        }
        const following = (this._map = { build, isOpen: map === null && argsLength === 0 });
        this._pinCell(null);
        const openAsync = async (): Promise<Result> =>
            followServerAsync(this._game, map, decodeArgs(argsText, argsLength));
        void openAsync()
            .catch(failWith)
            .then((result) => {
                following.isOpen = result.ok;
                if (!result.ok && this._map === following) {
                    this._map = null;
                    const message = `The server's map ${describe(map)} did not open on this client: ${result.message}`;
                    report({ code: "mapFailed", message });
                }
            });
    }

    /** Applies the server's hold. Returns whether this machine has loaded the ground that the server asks about. */
    public hold(playerId: string, { isStopped, question, cell }: MessageOf<"hold">): boolean {
        this._stoppedId = isStopped ? playerId : null;
        this._updateLock();
        const canAnswer = question > 0 && this._map?.isOpen === true && !this._link.isBuilding;
        this._pinCell(canAnswer ? cell : null);
        return canAnswer && (cell === null || this._game.world.isCellLoaded(cell));
    }

    /** Nobody holds this machine's player any more. */
    public disconnect(): void {
        this._stoppedId = null;
        this._updateLock();
        this._pinCell(null);
    }

    /** Gives the game its authority back. */
    public dispose(): void {
        this.disconnect();
        this._map = null;
        this._hooks.forEach((hook) => hook.dispose());
        this._link.authority.isClient = false;
    }

    private _pinCell(cell: Nullable<string>): void {
        if ((this._pin?.cell ?? null) !== cell) {
            this._pin?.hook.dispose();
            this._pin = cell === null ? null : { cell, hook: pinCell(this._game, cell) };
        }
    }

    private _updateLock(): void {
        this._link.isWaitingForServer = this._stoppedId !== null;
        const player = this._stoppedId === null ? undefined : this._game.players.get(this._stoppedId);
        if (this._lock?.player !== player) {
            this._lock?.hook.dispose();
            this._lock = player ? { player, hook: player.lockMoveInput() } : null;
        }
    }
}
