/** What is known of a spawned object that is in the scene as a load, travel or new game sets its state. */
export interface ISpawnCase {
    /** Its pending record: none, one that puts it in this scene with these args, or one that does not. */
    readonly record: "none" | "here" | "elsewhere";
    /** Whether the new records are complete for its part, so that having none means that it does not exist. */
    readonly isReplaced: boolean;
    readonly isPawn: boolean;
    /** Whether it is a pawn or under one. */
    readonly isCarried: boolean;
    /** Whether a player whom the new records do not know started with it. */
    readonly isNewPlayersOwn: boolean;
    /** Whether the map's builder has just made it. */
    readonly isJustBuilt: boolean;
    /** Whether the one that the builder made on an earlier visit is still in the scene. */
    readonly isSecondCopy: boolean;
    /** Whether this map's builder makes it, and had never made it when the map's records were captured. */
    readonly isAddedToMap: boolean;
    /** Whether the map's records list all of its spawns: anywhere, or at least where this one is. */
    readonly isMapWhole: boolean;
    readonly isPlaceWhole: boolean;
}

/**
 * Whether a spawn stays, by the first row that applies. One that does not is disposed, and is built again when its
 * pending record, if it has one, calls for it. docs/architecture.md has the same table.
 */
const Rules: readonly { when(it: ISpawnCase): boolean; stays(it: ISpawnCase): boolean }[] = [
    { when: (it) => it.record !== "none", stays: (it) => it.record === "here" },
    { when: (it) => it.isNewPlayersOwn, stays: () => true },
    // Starting gear that the player still has.
    { when: (it) => it.isSecondCopy && it.isCarried && !it.isPawn, stays: () => false },
    {
        when: (it) => it.isAddedToMap,
        stays: (it) => it.isJustBuilt || !it.isReplaced || (it.isMapWhole && !it.isCarried),
    },
    // It was made on an earlier visit and has no record, so it was destroyed or taken away.
    { when: (it) => it.isJustBuilt && !it.isPawn, stays: (it) => !it.isReplaced && !it.isPlaceWhole },
    { when: () => true, stays: (it) => !it.isReplaced },
];

/** Whether a spawn stays in the scene. */
export function staysInScene(spawn: ISpawnCase): boolean {
    return Rules.find(({ when }) => when(spawn))!.stays(spawn);
}
