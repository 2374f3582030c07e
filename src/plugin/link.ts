import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check } from "../common/checks.js";
import type { Report } from "../common/issues.js";
import type { IStoredValue } from "../common/records.js";
import type { Result } from "../common/result.js";
import type { IAuthority } from "../common/types.js";
import type { Player } from "../players/player.js";
import type { Continuity } from "./continuity.js";

/** What the `net` and `gui` entry points need of a game beyond its public API. */
export interface IGameLink {
    readonly authority: IAuthority;
    readonly report: Report;
    readonly isDisposed: boolean;
    readonly onDisposeObservable: Observable<void>;
    /** True from the start of a load, travel or new game until its map has started or it has failed. */
    readonly isBuilding: boolean;
    /** How many maps have been built. It rises before `onMapStartedObservable` fires, also when a map is reopened. */
    readonly buildCount: number;
    /** Set by a `NetClient` while the server has its player stopped; the loading overlay reads it. */
    isWaitingForServer: boolean;
    /** What the open map is built from. */
    readonly mapArgs: IStoredValue;
    /** Opens a map afresh on a client, where `travelAsync` is refused. In a game with no maps, only takes the args. */
    followMapAsync(map: Nullable<string>, args: IStoredValue): Promise<Result>;
    /** The id of the loaded cell whose content holds `node`. */
    cellOf(node: Node): Nullable<string>;
    /** Keeps the open map's cell `id` loaded until disposed, also one that is added later. */
    pinCell(id: string): IDisposable;
    /**
     * Adds a last ground test for players' holds. `ground` is what the ray hit, null with no ray.
     * The test returns what is still missing, or null when it passes.
     */
    addGroundTest(test: (player: Player, ground: Nullable<Node>) => Nullable<string>): IDisposable;
    /** Whether a hold stops this player's movement. */
    isStopped(player: Player): boolean;
}

/** Each game's link. `Continuity` adds its own. */
export const links = new WeakMap<Continuity, IGameLink>();

/** The link of a game; throws for anything else. */
export function linkOf(game: Continuity): IGameLink {
    const link = links.get(game);
    check(link !== undefined, "game", "a Continuity", game);
    return link;
}
