import type { Node } from "@babylonjs/core/node.js";
import type { Report } from "../common/issues.js";
import type { IRecord } from "../common/records.js";
import type { Player } from "../players/player.js";
import type { Players } from "../players/players.js";
import { hasPendingPose, placeAtStart, placeSaved, possessSaved, sectionsAwaitedBy } from "../players/restorePoses.js";
import { contentChange } from "../state/builtAtLoad.js";
import type { DirectLoad } from "../state/directLoad.js";
import { entries, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { matchNamesakes } from "../state/matchNamesakes.js";
import { extraOf, sectionOf } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import { withoutPlace } from "../state/places.js";
import type { References } from "../state/references.js";
import { relinkBuilt } from "../state/relinkSearch.js";
import { renumber } from "../state/renumber.js";
import { type IApplyJob, jobOf, reset, Restore } from "../state/restore.js";
import { waitingFor } from "../state/waitingIndex.js";
import type { SpawnPlaces } from "./spawnPlaces.js";

/** What one restore covers. All of it may be left out. */
export interface IRestoreRequest {
    /** The owners, and the single entries, that take their pending records. */
    readonly owners?: readonly Owner[];
    readonly entries?: readonly Entry[];
    /** The keys of pending spawns, which are built again if they belong in the scene. */
    readonly spawns?: readonly string[];
    /** Spawns that have been built again already. */
    readonly respawned?: readonly Owner[];
    readonly direct?: DirectLoad;
    /** The players who take their pending poses. */
    readonly players?: readonly Player[];
    /** The keys of sections that have just been built, which references may be waiting for. */
    readonly built?: readonly string[];
    /** In a load, travel or new game. */
    readonly transition?: {
        /** These go back to their starting places unless they have a pose. */
        readonly replacedPlayers: readonly Player[];
        /** After a travel or new game, pawns stay where the map put them. */
        readonly keepsPawnPlaces: boolean;
        /** Whether every object takes a record or is reset, so that none can be left with a disposed node. */
        readonly isWhole: boolean;
    };
    readonly report?: Report;
}

/** Gives pending records to what is in the scene: spawns first, then pawns, places, references and values. */
export class Restorer {
    /** The players whose pose, or whose pawn's parent, waits for something to be built. */
    private readonly _waitingPlayers = new Set<Player>();

    public constructor(
        private readonly _state: GameState,
        private readonly _players: Players,
        private readonly _spawnPlaces: SpawnPlaces,
    ) {}

    /** Returns the entries that it has set, and the players that it has given other pawns. */
    public restore(request: IRestoreRequest): { entries: Entry[]; players: Player[] } {
        const state = this._state;
        const { pending, world } = state;
        const { transition, report = state.report } = request;
        const mayBuild = request.built?.length || request.spawns?.length || request.respawned?.length;
        const players = [...new Set([...(request.players ?? []), ...(mayBuild ? this._waitingPlayers : [])])];
        const pawns = players.map(({ pawn }) => pawn);
        const unknown = transition?.replacedPlayers.filter((player) => !hasPendingPose(pending, player)) ?? [];

        const before = state.beginApply(report);
        renumber(state, request.owners ?? [], report);
        renumber(state, new Set(request.entries?.flatMap((entry) => entry.owner ?? [])), report);
        const respawned = this._respawnAndPossess(request, players, unknown, before);
        renumber(state, respawned, report);
        const references = state.references(report);
        const jobs = this._takeJobs(request, respawned, references);
        const restore = new Restore(state, jobs, report, transition !== undefined, request.direct);
        restore.createInstances();
        restore.applyNodes();
        unknown.forEach((player) => placeAtStart(player, state.references(report)));
        // A load of the players alone takes along the saved bodies that are joined to their pawns.
        const hasOwnPlace =
            transition &&
            ((node: Node) => (transition.isWhole ? entries.has(node) : jobs.some(({ entry }) => entry.node === node)));
        for (const player of players) {
            if (player.isPresent && !world.isBetweenMaps) {
                placeSaved(player, state.references(report), hasOwnPlace);
            }
            const isWaiting =
                player.isPresent && (sectionsAwaitedBy(player, pending).length > 0 || player.starts.pendingPlatform);
            this._waitingPlayers[isWaiting ? "add" : "delete"](player);
        }
        const built = new Set([...(request.built ?? []), ...respawned.map(({ key }) => key)]);
        if (built.size > 0 && !transition?.isWhole) {
            relinkBuilt(state, built, state.references(report), transition !== undefined);
        }
        restore.applyValues();
        return {
            entries: jobs.map(({ entry }) => entry),
            players: players.filter((player, index) => player.pawn !== pawns[index]),
        };
    }

    /** A spawn that is a pawn is built first; what its player carries is built once the player has it. */
    private _respawnAndPossess(
        request: IRestoreRequest,
        players: readonly Player[],
        unknown: readonly Player[],
        references: References,
    ): Owner[] {
        const { pending, world } = this._state;
        const respawned = [
            ...(request.respawned ?? []),
            ...this._spawnPlaces.respawn(request.spawns ?? [], references),
        ];
        const pawnless = players.filter(({ pawn }) => !pawn);
        unknown.forEach((player) => player.possess(player.starts.start?.pawn ?? player.pawn));
        players.forEach((player) => possessSaved(player, references));
        for (const { metadata, roots } of respawned) {
            const player = metadata.isPawn ? this._players.get(metadata.player!) : undefined;
            if (player && roots[0] && player.pawn?.getScene() !== world.scene) {
                player.possess(roots[0] as Player["pawn"]);
            }
        }
        const carried = pawnless.flatMap(({ pawn, owner }) => (pawn ? waitingFor(pending, owner.key) : []));
        return [...respawned, ...this._spawnPlaces.respawn(carried, references)];
    }

    /**
     * A material that is made on first use is its first user's, and the game's once other content has used it too. So it
     * may have the other of the two owners now than at the save.
     */
    private _sharedAssetFor({ id }: IRecord, owner: Owner, { transition }: IRestoreRequest): Entry | undefined {
        const { owners, pending } = this._state;
        const isDue = (entry: Entry | undefined): boolean =>
            entry?.asset?.mayBeShared === true && entry.restoring === "replaced" && !pending.get(entry.owner!.key, id);
        const others =
            !transition || !id.startsWith("material:") ? [] : owner === owners.game ? owners.all() : [owners.game];
        return others.map((each) => each.entries.get(id)).find(isDue);
    }

    /** Pairs entries with their records. None of the game's code runs meanwhile. */
    private _takeJobs(request: IRestoreRequest, respawned: readonly Owner[], references: References): IApplyJob[] {
        const { pending, owners } = this._state;
        const { transition } = request;
        const jobs: IApplyJob[] = [];
        const add = (entry: Entry, saved: IRecord): true => {
            const { initial, node } = entry;
            const isPawn = transition !== undefined && references.pawns.has(node!);
            let record = saved;
            if (entry.builds && saved !== initial && entry.builds.some((build) => owners.builds.isWanted(build))) {
                entry.borrowed = { record: saved, undo: () => reset(this._state, entry) };
            }
            if (isPawn && transition.keepsPawnPlaces) {
                record = withoutPlace(saved);
            } else if (!isPawn && transition && saved.transform === null && initial.transform) {
                // It was a pawn, whose place was not carried.
                record = { ...saved, transform: initial.transform, velocity: initial.velocity };
            }
            jobs.push(jobOf(entry, record));
            return true;
        };
        const addIfReset = (entry: Entry): void => {
            const { restoring, initial, node, owner } = entry;
            if (restoring === "replaced") {
                // Gear is put on its pawn after it is spawned, so its initial place is not the one to go back to.
                const isGear = owner!.metadata.root === entry.id && references.playerOf(node!.parent) !== undefined;
                if (isGear) {
                    jobs.push(jobOf(entry, withoutPlace(initial)));
                } else {
                    add(entry, initial);
                }
            }
        };
        const changes = [];
        const resets: (readonly Entry[])[] = [];
        const all =
            respawned.length > 0 ? [...new Set([...(request.owners ?? []), ...respawned])] : (request.owners ?? []);
        for (const owner of all) {
            const { key, metadata, restoredApart } = owner;
            const saved = pending.metadataOf(key);
            changes.push(contentChange(saved, metadata));
            matchNamesakes(owner, saved, () => true, references.report);
            let count = 0;
            const records = pending.recordsOf(key);
            const left = records.filter((record) => {
                const own = owner.entries.get(record.id);
                const entry = own ?? this._sharedAssetFor(record, owner, request);
                count += own ? 1 : 0;
                return !entry || !add(entry, record);
            });
            if (left.length === 0) {
                pending.delete(key);
            } else if (left.length < records.length) {
                pending.set(sectionOf(key, saved!, left));
            }
            if (count !== (restoredApart?.length ?? owner.entries.size)) {
                resets.push(restoredApart ?? [...owner.entries.values()]);
            }
        }
        resets.flat().forEach(addIfReset);
        const joined = new Set(request.entries);
        for (const owner of new Set(request.entries?.flatMap((entry) => entry.owner ?? []))) {
            matchNamesakes(owner, pending.metadataOf(owner.key), (entry) => joined.has(entry), references.report);
        }
        for (const entry of joined) {
            if (entry.owner?.entries.get(entry.id) === entry) {
                const record = pending.take(entry.owner.key, entry.id);
                if (record && extraOf(record).isDoubtful && !entry.mayBeAdopted) {
                    const cause = `"${entry.id}" gets the state of a node that was saved while a cell was loading, and may have been that cell's`;
                    references.report({ code: "duplicateId", message: `${cause}. If so, give each an id of its own.` });
                }
                if (record) {
                    add(entry, record);
                } else {
                    addIfReset(entry);
                }
            }
        }
        changes.forEach((issue) => issue && references.report(issue));
        return jobs;
    }
}
