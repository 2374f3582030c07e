// A map's builder numbers its spawns of each prefab as they come. A patch or an `await` may change that order, so each
// gets the number that the one which was built like it had when the map was saved.
import { groupBy } from "../common/groupBy.js";
import type { GameState } from "../state/gameState.js";
import { pairByMake } from "../state/matchNamesakes.js";
import { argsOf, extraOf, keyOf, type OwnerMetadata } from "../state/metadata.js";
import { groupsOf, type INamesake } from "../state/namesakes.js";
import { pendingRootOf } from "../state/replacePending.js";
import { hashValue } from "../values/storedData.js";
import type { ISpawn, Spawns } from "./spawns.js";

type Makes = Pick<OwnerMetadata, "builtMakes" | "builtVersion">;

/** Gives the spawns that a builder has just `made` their keys by the `saved` makes. Returns the makes of the map from now on. */
export function matchBuilderSpawns(
    state: GameState,
    spawns: Spawns,
    made: readonly ISpawn[],
    saved: Makes,
): Makes | undefined {
    const { builtMakes, builtVersion } = saved;
    if (made.length === 0) {
        return builtMakes && { builtMakes, builtVersion };
    }
    const groups = groupsOf(builtMakes);
    const formerPlaces = new Map<ISpawn, number | undefined>();
    const moves = new Map<ISpawn, string>();
    for (const [prefab, group] of groupBy(made, ({ owner }) => owner.metadata.prefab)) {
        const former = groups.get(prefab as string) ?? [];
        const present = group.reverse().map(makeOf);
        const { pairs } = pairByMake(present, former);
        const byId = new Map(former.map((each) => [each.id, each]));
        let count = [...present, ...former].reduce((most, { id }) => Math.max(most, Number(id) || 0), 0);
        for (const each of present) {
            const id = pairs.get(each)?.id ?? (byId.has(each.id) ? String(++count) : each.id);
            byId.set(id, { ...each, id });
            formerPlaces.set(each.spawn, pairs.get(each)?.shape === each.shape ? pairs.get(each)!.place : undefined);
            if (id !== each.id) {
                moves.set(each.spawn, keyOf("spawn", JSON.stringify([each.spawn.built!.map, prefab, Number(id)])));
            }
        }
        groups.set(prefab as string, [...byId.values()]);
    }
    // All give up their keys first, since one may need another's.
    moves.forEach((_, spawn) => spawns.rekey(spawn));
    moves.forEach((key, spawn) => {
        spawn.built = { ...spawn.built!, key };
        spawns.rekey(spawn, key);
    });
    const { version } = state.settings;
    void (builtVersion === version || formerPlaces.forEach((place, spawn) => followPatch(state, spawn, place)));
    const rows = [...groups].flatMap(([prefab, group]) =>
        group.flatMap(({ id, shape, place }) => [prefab, id, shape, place]),
    );
    return { builtMakes: rows, builtVersion: version };
}

/** A spawn that was saved at the `place` where an earlier version built it goes to where this one does. */
function followPatch({ pending }: GameState, { built, rootEntry }: ISpawn, place: number | undefined): void {
    const [record, now] = [pendingRootOf(pending, built!.key), rootEntry.initial.transform];
    const metadata = pending.metadataOf(built!.key);
    if (!record?.transform || !now || metadata?.map !== built!.map || hashOfPlace(record.transform) !== place) {
        return;
    }
    const { parent, at } = extraOf(record);
    if (!parent && !at && hashOfPlace(now) !== place) {
        // The new place may be in another cell.
        pending.setMetadata(built!.key, { ...metadata, cell: undefined });
        pending.putRecord(built!.key, metadata, {
            ...record,
            transform: [...now.slice(0, 3), ...record.transform.slice(3)],
        });
    }
}

function hashOfPlace(transform: readonly number[] | undefined): number {
    return hashValue({ value: transform?.slice(0, 3).map((each) => Math.round(each * 1000) + 0) });
}

function makeOf(spawn: ISpawn): INamesake & { spawn: ISpawn } {
    const { owner, rootEntry, built } = spawn;

    return {
        spawn,
        id: String(built!.count),
        shape: hashValue(argsOf(owner.metadata)),
        place: hashOfPlace(rootEntry.initial.transform ?? owner.metadata.start),
    };
}
