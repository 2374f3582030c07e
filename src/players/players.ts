import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { checkText } from "../common/checks.js";
import { notify } from "../common/notify.js";
import type { Pawn } from "../common/types.js";
import { Entry } from "../state/entry.js";
import type { SavedValues } from "../values/savedValues.js";
import { type IPlayerHost, Player } from "./player.js";

/** Who a new player is. */
export interface IPlayerOptions {
    /** Names the player in saves, so give the same one in every session. */
    id: string;
    /** The node that it moves. Default: none yet. */
    pawn?: Pawn;
    /** Its view. Default: none. */
    camera?: Camera;
    /** Whether it plays on this machine. Default true. */
    isLocal?: boolean;
    /** A load does not wait for a spectator's pawn. Default false. */
    isSpectator?: boolean;
}

/** The game's players, in the order in which they were added. */
export class Players {
    /** Fires once the player has the values that were waiting for it. */
    public readonly onAddedObservable = new Observable<Player>();
    /** Fires once the player has gone. */
    public readonly onRemovedObservable = new Observable<Player>();
    /** Fires at a player's first hold. */
    public readonly onHeldObservable = new Observable<{ player: Player; reason: string }>();
    /** Fires when a player's last hold ends; `timedOut` when `maxHoldMs` ended it. */
    public readonly onReleasedObservable = new Observable<{ player: Player; timedOut: boolean }>();
    /**
     * Each possessed node with the id of the player who took it last.
     * @internal
     */
    public readonly pawns = new Map<Node, string>();
    /** All who possess a node, as players who share a vehicle do. */
    private readonly _possessors = new WeakMap<Node, readonly string[]>();
    private readonly _players = new Map<string, Player>();
    private _isDisposed = false;
    /** @internal */
    private readonly _host: IPlayerHost;

    /** @internal */
    public constructor(host: IPlayerHost) {
        this._host = host;
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "Players";
    }

    /** Walks the players. */
    public [Symbol.iterator](): Iterator<Player> {
        return this._players.values();
    }

    /** Adds a player, who takes any saved values that wait for its id. Throws when the id is taken. */
    public add<T, State extends object = object>(options: IPlayerOptions & SavedValues<T, State>): Player {
        const host = this._host;
        if (this._isDisposed) {
            throw new Error("The game has been disposed.");
        }
        const id = checkText("A player's id", options?.id);
        if (this._players.has(id)) {
            throw new Error(`There is a player "${id}" already.`);
        }
        const entry = options.state || options.save || options.load || options.onRestored ? new Entry(options) : null;
        const player: Player = new Player(
            id,
            options.isLocal ?? true,
            options.isSpectator ?? false,
            host,
            (from, to) => player.isPresent && this._movePawn(id, from, to),
        );
        player.pawn = options.pawn ?? null;
        player.camera = options.camera ?? null;
        player.onHeldObservable.add(({ reason }) => notify(this.onHeldObservable, { player, reason }, host.report));
        player.onReleasedObservable.add(({ timedOut }) => {
            notify(this.onReleasedObservable, { player, timedOut }, host.report);
        });
        player.onChanged = () => host.onHoldsChanged();
        player.isPresent = true;
        this._players.set(id, player);
        this._movePawn(id, null, player.pawn);
        host.onAdded(player, entry, () => player.isPresent && notify(this.onAddedObservable, player, host.report));
        return player;
    }

    /** The player with this id. */
    public get(id: string): Player | undefined {
        return this._players.get(id);
    }

    /** Removes a player. Its holds end with no event; its values and place stay in saves and wait for its return. */
    public remove(id: string): void {
        const player = this._players.get(id);
        if (player?.isPresent) {
            player.isPresent = false;
            this._host.onRemoving(player);
            this._players.delete(id);
            this._movePawn(id, player.lastPawn, null);
            player.dispose();
            this._host.onHoldsChanged();
            notify(this.onRemovedObservable, player, this._host.report);
        }
    }

    /** Ends every hold of every player, and a load's wait for players' pawns. */
    public releaseAll(): void {
        [...this].forEach((player) => player.release());
        this._host.onReleaseAll();
    }

    /** @internal */
    public isPossessedByOthers(pawn: Node, id: string): boolean {
        return this._possessors.get(pawn)?.some((each) => each !== id) ?? false;
    }

    /** @internal */
    public dispose(): void {
        this._isDisposed = true;
        for (const player of this) {
            player.isPresent = false;
            player.dispose();
        }
        this._players.clear();
        this.pawns.clear();
        this.onAddedObservable.clear();
        this.onRemovedObservable.clear();
        this.onHeldObservable.clear();
        this.onReleasedObservable.clear();
    }

    private _movePawn(id: string, from: Nullable<Pawn>, to: Nullable<Pawn>): void {
        for (const pawn of [from, to].filter((each) => each !== null)) {
            const others = this._possessors.get(pawn)?.filter((each) => each !== id) ?? [];
            const ids = pawn === to ? [...others, id] : others;
            this._possessors.set(pawn, ids);
            if (ids.length > 0) {
                this.pawns.set(pawn, ids.at(-1)!);
            } else {
                this.pawns.delete(pawn);
            }
        }
    }
}
