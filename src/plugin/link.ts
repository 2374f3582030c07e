import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check } from "../common/checks.js";
import type { Report } from "../common/issues.js";
import { disposeOnce } from "../common/listen.js";
import type { IStoredValue } from "../common/records.js";
import type { Result } from "../common/result.js";
import type { IAuthority } from "../common/types.js";
import { followMapAsync } from "../flows/newGame.js";
import { addGroundTest } from "../hold/groundTests.js";
import { Player } from "../players/player.js";
import { contentOwnerOf } from "../state/owner.js";
import type { Continuity } from "./continuity.js";
import type { Runtime } from "./runtime.js";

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
}

/** Each game's runtime. `Continuity` adds its own. */
export const runtimes = new WeakMap<Continuity, Runtime>();

/** All the parts of a game, for the tools that look inside it; throws for anything else. */
export function runtimeOf(game: Continuity): Runtime {
    const runtime = runtimes.get(game);
    check(runtime !== undefined, "game", "a Continuity", game);
    return runtime;
}

/** The link of a game; throws for anything else. */
export function linkOf(game: Continuity): IGameLink {
    return runtimeOf(game);
}

/** Opens a map afresh on a client, where `travelAsync` is refused. In a game with no maps, only takes the args. */
export function followServerAsync(game: Continuity, map: Nullable<string>, args: IStoredValue): Promise<Result> {
    return followMapAsync(runtimeOf(game), map, args);
}

/** The id of the loaded cell whose content holds `node`. */
export function cellIdOf(node: Node): Nullable<string> {
    const metadata = contentOwnerOf(node)?.metadata;
    return metadata?.kind === "cell" ? metadata.cell! : null;
}

/** Keeps the open map's cell `id` loaded until disposed, also one that is added later. */
export function pinCell(game: Continuity, id: string): IDisposable {
    const { worldParts } = runtimeOf(game);
    let pin: IDisposable;
    worldParts.withLater(({ streaming }) => (pin = streaming.pin(id)));
    return disposeOnce(() => worldParts.withLater(() => pin.dispose()));
}

/**
 * Adds a last ground test for players' holds. `ground` is what the ray hit, null with no ray.
 * The test returns what is still missing, or null when it passes.
 */
export function addPlayersGroundTest(
    game: Continuity,
    test: (player: Player, ground: Nullable<Node>) => Nullable<string>,
): IDisposable {
    return runtimeOf(game).worldParts.hooks.add((scene) =>
        addGroundTest(scene, "afterRay", ({ holds, ground }) => (holds instanceof Player ? test(holds, ground) : null)),
    );
}
