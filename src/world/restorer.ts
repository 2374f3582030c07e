import type { Report } from "../common/issues.js";
import type { Player } from "../players/player.js";
import { placeAtStart, placeSaved, poseKey, possessSaved, startOf } from "../players/poses.js";
import type { Entry } from "../snapshot/entry.js";
import { describeOwner } from "../snapshot/facts.js";
import type { Owner } from "../snapshot/owner.js";
import { withoutPlace } from "../snapshot/places.js";
import type { References } from "../snapshot/references.js";
import { type IRestoreJob, Restore } from "../snapshot/restore.js";
import type { KeptSpawns } from "./keptSpawns.js";
import type { Spawns } from "./spawns.js";
import type { Spread } from "./spread.js";
import type { Stage } from "./stage.js";

const MaxNamed = 5;

/** What one restore covers. */
export interface IRestoreRequest {
    /** The entries that take their standing records. Spawns that wake are added. */
    readonly entries: Iterable<Entry>;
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
    public *allEntries(): Iterable<Entry> {
        for (const owner of this._stage.owners.values()) {
            yield* owner.entries.values();
        }
    }

    public restore(request: IRestoreRequest): void {
        const { isReplaced, wakes = true } = request;
        const stage = this._stage;
        const references = stage.references(request.report);
        const restore = new Restore(references);
        // Parts are judged as they were before anything moves.
        const parts = new Map<Entry, string | undefined>();
        for (const entry of request.entries) {
            parts.set(entry, isReplaced && references.partOf(entry));
        }
        const unknown = isReplaced?.("players") ? [...stage.players].filter((player) => !this._hasPose(player)) : [];
        const woken = wakes ? this._wakeAndPossess(restore, unknown) : [];
        woken.forEach((owner) => owner.entries.forEach((entry) => parts.set(entry, undefined)));

        const jobs: IRestoreJob[] = [];
        parts.forEach((part, entry) => {
            const record =
                this._recordFor(entry, references, request) ??
                (part && isReplaced!(part) && !this._stands(entry) && entry.designed);
            if (record && entry.owner?.isClosed === false) {
                jobs.push({ entry, record });
            }
        });
        restore.nodes(jobs);
        if (wakes) {
            unknown.forEach((player) => placeAtStart(player, references));
            [...stage.players].forEach((player) => placeSaved(player, references));
        }
        const built = new Set([...(request.built ?? []), ...woken.map(({ key }) => key)]);
        if (built.size > 0) {
            const restored = new Set(jobs.map(({ entry }) => entry));
            restore.relink(
                [...this.allEntries()].filter((entry) => !restored.has(entry)),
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
        for (const owner of owners) {
            const records = [...(this._stage.ledger.sections.get(owner.key)?.records.values() ?? [])];
            const missing = records.filter(
                ({ id, isPatient, isDestroyed }) => !isPatient && !isDestroyed && !owner.entries.has(id),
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

    private _recordFor(
        entry: Entry,
        references: References,
        request: IRestoreRequest,
    ): IRestoreJob["record"] | undefined {
        const { ledger } = this._stage;
        const key = entry.owner?.isClosed === false ? entry.owner.key : "";
        const isPawn = entry.node !== null && references.pawns.has(entry.node);
        if (entry.options.afterStart && !isPawn) {
            return void (this._stands(entry) && this._spread.add(entry));
        }
        const record = ledger.take(key, entry.id);
        return record && isPawn && request.keepsPawnPlaces ? withoutPlace(record) : record;
    }

    private _stands({ owner, id, options }: Entry): boolean {
        return options.afterStart === true && owner !== null && this._stage.ledger.get(owner.key, id) !== undefined;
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
