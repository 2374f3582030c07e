import type { Report } from "../common/issues.js";
import type { Player } from "../players/player.js";
import { placeAtStart, placeSaved, poseKey, possessSaved, startOf } from "../players/poses.js";
import type { Entry } from "../snapshot/entry.js";
import { describeOwner, extraOf } from "../snapshot/facts.js";
import type { Owner } from "../snapshot/owner.js";
import { withoutPlace } from "../snapshot/places.js";
import { type IRestoreJob, Restore } from "../snapshot/restore.js";
import type { KeptSpawns } from "./keptSpawns.js";
import type { Spawns } from "./spawns.js";
import type { Spread } from "./spread.js";
import type { Stage } from "./stage.js";

const MaxNamed = 5;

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

    /** Every entry of every owner. */
    public allEntries(): Entry[] {
        const all: Entry[] = [];
        this._stage.owners.forEach(({ entries }) => entries.forEach((entry) => all.push(entry)));
        return all;
    }

    public restore(request: IRestoreRequest): void {
        const { isReplaced, wakes = true } = request;
        const stage = this._stage;
        const references = stage.references(request.report);
        const restore = new Restore(references);
        // Parts are judged as they are before anything moves, which matters only to entries with no record.
        const pawnsBefore = stage.references();

        const unknown = isReplaced?.("players") ? [...stage.players].filter((player) => !this._hasPose(player)) : [];
        const woken = wakes ? this._wakeAndPossess(restore, unknown) : [];

        const jobs: IRestoreJob[] = [];
        const taking = stage.ledger.takeMany();
        const addJob = (entry: Entry, isNew: boolean): void => {
            const { owner } = entry;
            if (!owner || owner.isClosed) {
                return;
            }
            const isPawn = entry.node !== null && references.pawns.has(entry.node);
            const isStale = entry.isStale;
            entry.isStale = false;
            if (entry.options.afterStart && !isPawn && stage.ledger.get(owner.key, entry.id)) {
                return this._spread.add(entry);
            }
            let record = taking.take(owner.key, entry.id);
            if (!record && (isStale || (!isNew && isReplaced?.(pawnsBefore.partOf(entry))))) {
                record = entry.designed;
            }
            if (record && isPawn && request.keepsPawnPlaces) {
                record = withoutPlace(record);
            } else if (record?.transform === null && !isPawn && isReplaced) {
                // It was a pawn, whose place was not carried.
                record = { ...record, transform: entry.designed.transform, velocity: entry.designed.velocity };
            }
            if (record) {
                entry.parting = undefined;
                jobs.push({ entry, record, owner });
            }
        };
        request.entries.forEach((entry) => addJob(entry, false));
        woken.forEach((owner) => owner.entries.forEach((entry) => addJob(entry, true)));
        taking.end();
        restore.nodes(jobs);
        if (wakes) {
            unknown.forEach((player) => placeAtStart(player, references));
            [...stage.players].forEach((player) => placeSaved(player, references));
        }
        const built = new Set([...(request.built ?? []), ...woken.map(({ key }) => key)]);
        if (built.size > 0) {
            const restored = new Set(jobs.map(({ entry }) => entry));
            restore.relink(
                this.allEntries().filter((entry) => !restored.has(entry)),
                built,
            );
        }
        restore.values(jobs);
    }

    /** Settles the nodes that the game disposed of: they stay gone, and that is an issue unless the records agree. */
    public settleGone(isReplaced: (part: string) => boolean, report: Report): void {
        const { ledger, owners } = this._stage;
        for (const owner of owners.values()) {
            const lost: string[] = [];
            for (const [id, { part }] of owner.gone) {
                const record = ledger.get(owner.key, id);
                if (record?.isDestroyed) {
                    owner.gone.set(id, ledger.take(owner.key, id)!);
                } else if (record || isReplaced(part)) {
                    owner.gone.delete(id);
                    lost.push(...(record && !record.isPatient ? [] : [id]));
                }
            }
            reportMissing(owner, lost, report);
        }
    }

    /** Reports the standing records of `owners` whose objects are not in the game. */
    public reportMissing(owners: Iterable<Owner>, report: Report): void {
        const { ledger, players } = this._stage;
        // A player who is away may bring its pawn when it comes.
        const isAnyoneAway = [...ledger.sections.values()].some(
            ({ facts }) => facts.kind === "pose" && !players.get(facts.player!)?.pawn,
        );
        for (const owner of owners) {
            const records = [...(this._stage.ledger.sections.get(owner.key)?.records.values() ?? [])];
            const absent = records.filter(
                ({ id, part }) => !owner.entries.has(id) && !(isAnyoneAway && part === "players"),
            );
            absent.forEach((record) => extraOf(record).isDoubtful && this._stage.ledger.take(owner.key, record.id));
            const missing = absent.filter(
                (record) => !record.isPatient && !record.isDestroyed && !extraOf(record).isDoubtful,
            );
            reportMissing(
                owner,
                missing.map(({ id }) => id),
                report,
            );
        }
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

function reportMissing(owner: Owner, ids: readonly string[], report: Report): void {
    if (ids.length > 0) {
        const named = ids.slice(0, MaxNamed).map((id) => `"${id}"`);
        const list = named.join(", ") + (ids.length > MaxNamed ? ` and ${ids.length - MaxNamed} more` : "");
        const advice = "A node that was disposed comes back only with its map or cell; destroy() needs neither.";
        report({
            code: "missingObject",
            message: `In ${describeOwner(owner.facts)}, no object is left for ${list}. ${advice}`,
        });
    }
}
