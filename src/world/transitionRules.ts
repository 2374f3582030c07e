import { AfterLoad, type IWaitRules } from "./readiness.js";

/** Why a map is built. */
export type BuildReason = "newGame" | "travel" | "load";

/** What a transition does. A load, a travel and a new game differ only in this, and in the records that they bring. */
export interface ITransitionRules {
    /** Whether the open map stays if it can serve. Otherwise the destination is always built. */
    readonly mayKeepMap: boolean;
    /** Whether the records are replaced before the builder runs, which so sees the new game, or once the map is built. */
    readonly replacesFirst: boolean;
    /** Whether players get the pawns, places and views of their records. Otherwise they keep those that the map gives. */
    readonly restoresPoses: boolean;
    /** Whether what has no record is as the game's set-up left it. Otherwise it is as built. */
    readonly restoresSetUp: boolean;
    /** Whether entering a map counts as a visit, of which one is the first. */
    readonly isVisit: boolean;
    /** The parts of a map's kept state that outlast a change of its args. Undefined where the args come with the state. */
    readonly outlastsArgs?: (part: string) => boolean;
    /** Whether a node of the new map takes the values of the old map's node with its id, if a player has both. */
    readonly passesOnCarried: boolean;
    /** Whether a map's own object that a player had stays in that map's kept state. Otherwise it is dropped. */
    readonly keepsCarried: boolean;
    /** Whether such an object is named as its map is left. */
    readonly namesCarried: boolean;
    /** Whether the game's own records that no object takes are named, and those of maps that the game lacks. */
    readonly namesAllUnclaimed: boolean;
    /** Whether `onLoadProgressObservable` fires. */
    readonly reportsProgress: boolean;
    /** Whether `onMapStartedObservable` fires even if no map was built. */
    readonly alwaysStarts: boolean;
    /** How the world waits afterwards, and whether it does on the game's first map too. */
    readonly wait: IWaitRules;
    readonly holdsOnFirstMap: boolean;
}

const travel: ITransitionRules = {
    mayKeepMap: false,
    replacesFirst: false,
    restoresPoses: false,
    restoresSetUp: false,
    isVisit: true,
    outlastsArgs: (part) => part === "players",
    passesOnCarried: false,
    keepsCarried: true,
    namesCarried: true,
    namesAllUnclaimed: false,
    reportsProgress: false,
    alwaysStarts: false,
    wait: { reason: "travel", isOptional: true, waitsForPawns: false, reportsProgress: false },
    holdsOnFirstMap: false,
};

/** The rules of each kind of transition. A retry and a rewind are loads, and a quit is a new game. */
export const TransitionRules: Record<BuildReason, ITransitionRules> = {
    travel,
    newGame: {
        ...travel,
        replacesFirst: true,
        restoresSetUp: true,
        outlastsArgs: (part) => part !== "world",
        passesOnCarried: true,
        keepsCarried: false,
        namesCarried: false,
        alwaysStarts: true,
    },
    load: {
        mayKeepMap: true,
        replacesFirst: false,
        restoresPoses: true,
        restoresSetUp: false,
        isVisit: false,
        passesOnCarried: true,
        keepsCarried: true,
        namesCarried: false,
        namesAllUnclaimed: true,
        reportsProgress: true,
        alwaysStarts: false,
        wait: AfterLoad,
        holdsOnFirstMap: true,
    },
};
