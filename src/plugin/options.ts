import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { ISaveStore } from "../common/saveStore.js";
import type { IAutosaveOptions } from "../flows/autosaves.js";
import type { ISeal } from "../format/seal.js";
import type { IHoldOptions } from "../hold/holdOptions.js";
import type { IThumbnailOptions } from "../pictures/thumbnailOptions.js";
import type { Migration } from "../state/migrate.js";
import type { IRenames } from "../state/renameOption.js";
import type { SavedType } from "../values/types.js";
import type { Content } from "../state/content.js";
import type { IBox } from "../world/boxes.js";
import type { ICellOptions, IGridOptions } from "../world/cell.js";
import type { Prefab } from "../world/spawns.js";
import type { Continuity } from "./continuity.js";

/** What a map's builder is given. */
export interface IMapContext {
    /** The plugin. */
    game: Continuity;
    /** The scene that the plugin was made with. */
    scene: Scene;
    /** Aborts when a later load or travel replaces this build. */
    signal: AbortSignal;
    /** Why the map is built. After a "load", saved places replace those that the builder gives the pawns. */
    reason: "newGame" | "travel" | "load";
    /** Whatever the travel or new game passed, such as the door to arrive at. */
    entry: unknown;
    /** A copy of what the map is built from, such as a seed: the `args` of the travel or new game, or the saved ones. */
    args: unknown;
    /** The cycle that this map starts in. `saves.newGamePlusCycle` changes only once the map is built. */
    newGamePlusCycle: number;
    /** As on `World`, but for this build: a replaced build's calls do nothing. */
    addCell(options: ICellOptions): IDisposable;
    /** As on `World`, but for this build: a replaced build's calls do nothing. */
    addGrid(options: IGridOptions): IDisposable;
    /** As on `World`, but for this build: a replaced build's calls do nothing. */
    addKeepArea(box: IBox): IDisposable;
}

/**
 * Builds in `scene` and returns the content, or builds and returns a scene of its own. Pawns and saved bodies stand
 * still meanwhile, and the builder places the pawns. What a replaced builder returns is disposed.
 *
 * What a builder, loader or prefab made goes with its content: materials, textures, skeletons, animation groups, and a
 * prefab's nodes outside its root. An asset leaves the scene at once and comes back if later content uses it, so a game
 * may cache it. It is disposed once its maker makes another of its name, after two more maps, or when 256 others wait.
 */
export type MapBuilder = (context: IMapContext) => Content | Scene | Promise<Content | Scene>;

/** How many saves are kept, and how they are restored. */
export interface ISavesOptions {
    /** Calls `autosaveAsync` for the game, under the same rules. Default: off. */
    autosave?: IAutosaveOptions;
    /**
     * Set it if builders make the same content each time. A node's place, its value and what `SaveAll` covers are then
     * stored only where they differ from how it was built, and the rest follows a patch. Content that is built
     * differently at the same `version` is the issue "contentChanged". Default false.
     */
    changesOnly?: boolean;
    /**
     * How many slots autosaves rotate through. Default 3. The last playthrough's newest autosave, which is kept, counts
     * as one of them, unless this is 1.
     */
    autosaveSlots?: number;
    /**
     * How many older copies each slot keeps. Default 1. Pruning spares copies of a newer version, and checkpoints that
     * a slot's save retries from. A save waits at most a second for it, and reports a failure as the issue
     * "pruneFailed".
     */
    backups?: number;
    /** How many rewind points are kept in memory. Default 16. */
    rewindPoints?: number;
    /** Milliseconds a frame for restoring `afterStart` objects. Default 4. */
    restoreBudgetMs?: number;
    /** Milliseconds after which a call of the store that has not settled counts as failed. Default 30,000. */
    storeTimeoutMs?: number;
    /** The `summary` of each save that passes none. */
    getSummary?(): unknown;
}

/** When the library holds players, and how. */
export interface IPlayerHoldOptions extends IHoldOptions {
    /**
     * Default "afterLoads". With "off", `hold` and `teleport` still work. "afterLoadsAndTravel" holds after a travel or
     * new game too. "off" also leaves out the "streaming" hold.
     */
    when?: "afterLoads" | "afterLoadsAndTravel" | "off";
    /** Whether a server holds its clients' players too. Default true. */
    remotePlayers?: boolean;
    /** The cells this near a pawn must be loaded, in scene units. Default 20; 0 uses each cell's `loadRange`. */
    radius?: number;
}

/** The plugin's settings. Only `gameId` is needed. */
export interface IContinuityOptions {
    /** Keeps this game's saves apart from other games on the same origin. Any text of 1 to 128 characters. */
    gameId: string;
    /** Default: IndexedDB. Where that is blocked or missing, as in Node, saves and loads are "storageFailed". */
    store?: ISaveStore;
    /** Encrypts and authenticates saves: from `CreateSeal`. Default: none. */
    seal?: ISeal;
    /** The maps' builders, by name. Leave out for a game with a single level, which it builds itself. */
    maps?: Record<string, MapBuilder>;
    /** Builders of the objects that `world.spawn` makes and a load makes again. */
    prefabs?: Record<string, Prefab>;
    /**
     * The game's classes, by names that survive minifying. A bare class is saved by its own fields and comes back with
     * its prototype, without a call of its constructor. `{ type, save, load }` is for private fields and shared definitions.
     */
    types?: Record<string, SavedType>;
    /** The game's own data version, an integer. Default 1. */
    version?: number;
    /** `migrations[n]` turns the values of version n into those of n + 1. It is called for each owner in a save. */
    migrations?: Record<number, Migration>;
    /** Old names of maps, cells and prefabs to their new ones, for saves of any version. Migrations see the new. */
    renames?: IRenames;
    /** The namespace of the slots. Default "default". */
    profile?: string;
    /** How many saves are kept, and how they are restored. */
    saves?: ISavesOptions;
    /** When the library holds players, and how. */
    hold?: IPlayerHoldOptions;
    /** Which saves take a picture, and how large. */
    thumbnails?: IThumbnailOptions;
    /** New Game+ settings. */
    newGamePlus?: {
        /** Whether play time goes on into the next cycle, rather than count from 0. Default true. */
        keepPlayTime?: boolean;
    };
}
