// A map's builder numbers its spawns of each prefab as they come. A patch or an `await` may change that order, so each
// gets the number that the one which was built like it had when the map was saved.
import { groupBy, pairByMake } from "../state/matchNamesakes.js";
import { argsOf, keyOf, type OwnerMetadata } from "../state/metadata.js";
import { groupsOf, type INamesake } from "../state/namesakes.js";
import { hashValue } from "../values/storedData.js";
import type { ISpawn, Spawns } from "./spawns.js";

type Makes = OwnerMetadata["builtMakes"];

/** Gives the spawns that a builder has just `made` their keys by the `saved` makes. Returns the makes of the map from now on. */
export function matchBuilderSpawns(spawns: Spawns, made: readonly ISpawn[], saved: Makes): Makes {
    if (made.length === 0) {
        return saved;
    }
    const groups = groupsOf(saved);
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
    return [...groups].flatMap(([prefab, group]) =>
        group.flatMap(({ id, shape, place }) => [prefab, id, shape, place]),
    );
}

function makeOf(spawn: ISpawn): INamesake & { spawn: ISpawn } {
    const { owner, rootEntry, built } = spawn;
    const position = (rootEntry.initial.transform ?? owner.metadata.start)?.slice(0, 3);
    return {
        spawn,
        id: String(built!.count),
        shape: hashValue(argsOf(owner.metadata)),
        place: hashValue({ value: position?.map((each) => Math.round(each * 1000) + 0) }),
    };
}
