import type { Nullable } from "@babylonjs/core/types.js";

/** Every kind of save. */
export const SaveKinds = ["manual", "quick", "auto", "checkpoint"] as const;

/** Which call made a save. */
export type SaveKind = "manual" | "quick" | "auto" | "checkpoint";

/** The parts of the game that a call saves, loads or carries. An empty scope is "invalidInput". */
export interface IScope {
    /** Everything that is neither a player's nor in a group. */
    world?: boolean;
    /** The players, their pawns and the pawns' descendants. */
    players?: boolean;
    /**
     * Only these players, present or away. Saving or loading them leaves every other player alone. Such a load never
     * rebuilds the map, waits for a travel rather than replace it, and runs beside other players' loads and saves.
     */
    playerIds?: readonly string[];
    /** Objects and handlers of these groups. A name is 1 to 64 letters, digits, `_` or `-`. */
    groups?: readonly string[];
}

/** What a menu shows of a slot. */
export interface ISlotInfo {
    /** The slot's name, in NFC. */
    readonly slot: string;
    /** Which call made the save. */
    readonly kind: SaveKind;
    /** The saving machine's clock at the call. It only ranks imports, and breaks a tie in a conflict. */
    readonly savedAt: Date;
    /** The map that was open; null in a game with no `maps`. */
    readonly map: Nullable<string>;
    /** `saves.location` at the call. */
    readonly location: Nullable<string>;
    /** Play time at the call, in milliseconds. */
    readonly playTimeMs: number;
    /** How often New Game+ had been started; 0 in a first playthrough. */
    readonly newGamePlusCycle: number;
    /** The game's data version that wrote the save. */
    readonly version: number;
    /** The stored size in bytes, picture included. */
    readonly byteLength: number;
    /** Whether the save holds a picture. */
    readonly hasThumbnail: boolean;
    /** Whatever the game passed as `summary`, for its own menu. */
    readonly summary: unknown;
    /** Set on a save whose scope left out the world. "Continue" opens a listing's first save that is not partial. */
    readonly isPartial?: true;
    /**
     * Set on a save that lost a conflict with another tab's or device's: the slot that it was saved to. It loads,
     * renames and deletes like any slot. Of such autosaves and checkpoints the newest three stay; no other is pruned.
     */
    readonly conflictOf?: string;
}
