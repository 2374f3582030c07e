import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { Result } from "../common/result.js";
import type { ISlotInfo, SaveKind } from "../common/slotInfo.js";
import type { IAuthority } from "../common/types.js";
import type { ThumbnailService } from "../pictures/thumbnailService.js";
import type { Playthrough } from "../playthrough/playthrough.js";
import type { IMigrationSettings } from "../state/migrate.js";
import type { Renames } from "../state/renameOption.js";
import type { BuildReason } from "../world/transitionRules.js";
import type { WorldParts } from "../world/worldParts.js";
import type { WorldState } from "../world/worldState.js";
import type { IBuildContext } from "../world/worldTransition.js";
import type { Autosaves, IAutosaveOptions } from "./autosaves.js";
import type { LazySlots } from "./lazySlots.js";
import type { Requests } from "./requests.js";

/** What a load is doing. */
export type LoadPhase = "reading" | "openingMap" | "restoring" | "waitingForWorld";

/** The public events that flows fire. */
export interface IEvents {
    readonly saveStarted: Observable<{ slot: string; kind: SaveKind }>;
    readonly saveFinished: Observable<{ slot: string; result: Result<{ info: ISlotInfo }> }>;
    readonly loadStarted: Observable<{ slot: Nullable<string> }>;
    readonly loadProgress: Observable<{ phase: LoadPhase; progress: number }>;
    readonly loadFinished: Observable<{ slot: Nullable<string>; result: Result }>;
    readonly mapStarted: Observable<{ map: Nullable<string>; scene: Scene; isFirstVisit: boolean }>;
    readonly ready: Observable<{ slot: Nullable<string> }>;
}

/** The plugin's settings, as far as flows read them. */
export interface IFlowSettings extends IMigrationSettings {
    readonly gameId: string;
    readonly renames: Renames;
    /** Empty in a game whose one map is the scene as it stands. */
    readonly maps: ReadonlyMap<
        string,
        {
            /** Of the game's function. */
            readonly name: string;
            readonly build: (
                context: IBuildContext & { reason: BuildReason; entry: unknown; newGamePlusCycle: number },
            ) => unknown;
        }
    >;
    readonly keepsPlayTime: boolean;
    readonly autosave: IAutosaveOptions;
    getSummary?(): unknown;
}

/** What every flow works with. */
export interface IFlowContext {
    readonly settings: IFlowSettings;
    readonly authority: IAuthority;
    readonly report: Report;
    readonly events: IEvents;
    readonly world: WorldState;
    /** For reading the map, the players and readiness. Flows change the world only through `world` and a `WorldTransition`. */
    readonly worldParts: WorldParts;
    readonly requests: Requests;
    /** Undefined until the code that saves has been downloaded. */
    readonly autosaves: Autosaves | undefined;
    readonly playthrough: Playthrough;
    readonly slots: LazySlots;
    readonly thumbnails: ThumbnailService;
    isDisposed: boolean;
}
