// Runs a map's builder, and takes in what that returns.
import { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IStoredValue } from "../common/records.js";
import type { IBuild } from "../state/builds.js";
import { checkContent, isContent } from "../state/content.js";
import type { GameState } from "../state/gameState.js";
import type { Owner } from "../state/owner.js";
import { mapKeys } from "../state/strays.js";
import { reviveValue } from "../values/reviver.js";
import type { Maps } from "./maps.js";

/** A live copy of what the map is built from. */
export function copyArgs(maps: Maps, state: GameState): unknown {
    return reviveValue(maps.args, "The map's args", state.references());
}

/**
 * Runs a builder and adopts its content; with none, opens the scene as it stands. Rejects with what the builder
 * threw, after `onFailed` if the build was still wanted. `isCurrent` tells the builder's later calls whether this map is still the one.
 */
export async function buildMapAsync(
    maps: Maps,
    state: GameState,
    map: Nullable<string>,
    args: IStoredValue,
    builder: ((build: IBuild, isCurrent: () => boolean) => unknown) | undefined,
    onFailed: () => void,
): Promise<void> {
    const { owners } = state;
    const owner = maps.begin(map, args);
    if (!builder) {
        owners.open(owner);
        return maps.onBuilt(maps.homeScene, false);
    }
    const { scenes } = maps.homeScene.getEngine();
    const build = owners.builds.begin(maps.homeScene);
    const { signal } = build;
    mapKeys.set(build, owner.key);
    const olderScenes = new Set([maps.homeScene, ...scenes]);
    maps.onBuilding(build, olderScenes);
    // The builder's own scenes are those made until it fails or is replaced.
    let ownScenes: Scene[] = [];
    signal.addEventListener("abort", () => (ownScenes = scenes.filter((each) => !olderScenes.has(each))));
    try {
        const built = await build.watch(() => builder(build, () => !signal.aborted && !owner.isClosed));
        if (signal.aborted) {
            discard(maps, state, built, build);
        } else {
            maps.onBuilt(adopt(maps, state, owner, built, build), true);
        }
        build.end();
    } catch (error) {
        const wasWanted = !signal.aborted;
        if (wasWanted) {
            maps.abortBuild();
        }
        owners.endFailed(build);
        ownScenes.forEach((scene) => discard(maps, state, scene, build));
        if (wasWanted) {
            onFailed();
        }
        throw error;
    }
}

/** Returns the scene that the map is in. */
function adopt(maps: Maps, state: GameState, owner: Owner, built: unknown, build: IBuild): Scene {
    if (!(built instanceof Scene)) {
        checkContent(built, maps.homeScene);
        state.owners.adopt(owner, built, build);
        return maps.homeScene;
    }
    if (isInUse(maps, built) || built.isDisposed) {
        throw new Error("It must return the content that it built, or a new scene of its own.");
    }
    state.owners.adoptScene(owner, built);
    build.isAdopted = true;
    return built;
}

function discard(maps: Maps, state: GameState, built: unknown, build: IBuild): void {
    if (isContent(built)) {
        state.owners.discard(built, build);
    } else if (built instanceof Scene && !isInUse(maps, built)) {
        state.owners.unloader.disposeUnloaded([built]);
    }
}

function isInUse(maps: Maps, scene: Scene): boolean {
    return scene === maps.homeScene || scene === maps.scene;
}
