import type { Report } from "../common/issues.js";
import type { Player } from "../players/player.js";
import { placeAtStart, placeSaved, poseKey, possessSaved, startOf } from "../players/poses.js";
import type { Entry } from "../snapshot/entry.js";

import type { Owner } from "../snapshot/owner.js";
import { withoutPlace } from "../snapshot/places.js";
import type { References } from "../snapshot/references.js";
import { type IRestoreJob, Restore } from "../snapshot/restore.js";
import type { KeptSpawns } from "./keptSpawns.js";
import type { Spawns } from "./spawns.js";
import type { Spread } from "./spread.js";
import type { Stage } from "./stage.js";

/** What one restore covers. */
export interface IRestoreRequest {
    /** The entries that take their standing records. Spawns that wake are added. */
    readonly entries: readonly Entry[];
    /** Sections that have just been built, which values may be waiting for. */
    readonly built?: readonly string[];
    /** Whether the ledger is complete for a part, so that an entry of it with no record goes back to its design. */
    readonly isReplaced?: (part: string) => boolean;
    /** After a travel or new game, pawns stay where the map put them. */
    readonly keepsPawnPlaces?: boolean;
    /** False when only new entries have come, so that no spawn or pose can have been waiting for it. */
    readonly wakes?: boolean;
    readonly report?: Report;
}

/** Applies standing records to what is in the scene. */
export class Restorer {
    /** While true, players' changes of pawn are its own doing. */
    public isPossessing = false;

    public constructor(
        private readonly _stage: Stage,
        private readonly _spawns: Spawns,
        private readonly _keptSpawns: KeptSpawns,
        private readonly _spread: Spread,
    ) {}

    /** Returns the entries that it has set. */
    public restore(request: IRestoreRequest): Entry[] {
        const { isReplaced, wakes = true } = request;
        const stage = this._stage;
        const before = stage.references();
        const restore = new Restore(stage.references(request.report));
        const { references } = restore;
        const unknown = isReplaced?.("players") ? [...stage.players].filter((player) => !this._hasPose(player)) : [];
        const woken = wakes ? this._wakeAndPossess(restore, unknown) : [];
        const jobs = this._takeJobs(request, woken, before, references);
        const restored = jobs.map(({ entry }) => entry);

        restore.nodes(jobs);
        if (wakes) {
            unknown.forEach((player) => placeAtStart(player, references));
            [...stage.players].forEach((player) => placeSaved(player, references));
        }
        const built = new Set([...(request.built ?? []), ...woken.map(({ key }) => key)]);
        if (built.size > 0) {
            const isRestored = new Set(restored);
            restore.relink(
                stage.entries().filter((entry) => !isRestored.has(entry)),
                built,
            );
        }
        restore.values(jobs);
        return restored;
    }

    /** Pairs entries with their records. Their parts go by who had which pawn `before`, their places by `now`. */
    private _takeJobs(
        request: IRestoreRequest,
        woken: readonly Owner[],
        before: References,
        now: References,
    ): IRestoreJob[] {
        const { isReplaced, keepsPawnPlaces } = request;
        const { ledger } = this._stage;
        const jobs: IRestoreJob[] = [];
        const taking = ledger.takeMany();
        const addJob = (entry: Entry, isNew: boolean): void => {
            const { owner, node, isStale, designed } = entry;
            if (!owner || owner.isClosed) {
                return;
            }
            const isPawn = node !== null && now.pawns.has(node);
            entry.isStale = false;
            if (entry.options.afterStart && !isPawn && ledger.get(owner.key, entry.id)) {
                return this._spread.add(entry);
            }
            let record = taking.take(owner.key, entry.id);
            if (!record && (isStale || (!isNew && isReplaced?.(before.partOf(entry))))) {
                record = designed;
            }
            if (record && isPawn && keepsPawnPlaces) {
                record = withoutPlace(record);
            } else if (record?.transform === null && !isPawn && isReplaced) {
                // It was a pawn, whose place was not carried.
                record = { ...record, transform: designed.transform, velocity: designed.velocity };
            }
            if (record) {
                entry.parting = undefined;
                jobs.push({ entry, record, owner });
            }
        };
        request.entries.forEach((entry) => addJob(entry, false));
        woken.forEach((owner) => owner.entries.forEach((entry) => addJob(entry, true)));
        taking.end();
        return jobs;
    }

    /** A spawn that is a pawn wakes first; what its player carries wakes once the player has it. */
    private _wakeAndPossess(restore: Restore, unknown: readonly Player[]): Owner[] {
        const { references } = restore;
        const { players } = this._stage;
        const woken = this._keptSpawns.wake(restore);
        const pawnless = [...players].filter(({ pawn }) => !pawn);
        this.isPossessing = true;
        unknown.forEach((player) => (player.pawn = startOf(player)?.pawn ?? player.pawn));
        [...players].forEach((player) => possessSaved(player, references));
        for (const { key, facts } of woken) {
            const player = facts.isPawn ? players.get(facts.player!) : undefined;
            if (player && player.pawn?.getScene() !== this._stage.scene) {
                player.pawn = this._spawns.live.get(key)?.root ?? null;
            }
        }
        this.isPossessing = false;
        references.pawns = this._stage.pawns();
        return pawnless.some(({ pawn }) => pawn) ? [...woken, ...this._keptSpawns.wake(restore)] : woken;
    }

    private _hasPose(player: Player): boolean {
        return (this._stage.ledger.sections.get(poseKey(player))?.records.size ?? 0) > 0;
    }
}
