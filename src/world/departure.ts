import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Pawn } from "../common/types.js";
import { suspend } from "../motion/suspend.js";
import { capturePose, poseKey } from "../players/poses.js";
import { Capture } from "../snapshot/capture.js";
import { contentOwners } from "../snapshot/owner.js";
import type { Adoption } from "./adoption.js";
import type { Cells } from "./cells.js";
import type { KeptState } from "./keptState.js";
import type { Maps } from "./maps.js";
import type { Spawns } from "./spawns.js";
import type { Stage } from "./stage.js";

/** Leaves a map: keeps its state, takes the players out of it, and disposes of it. */
export class Departure {
    /** Pawns stand still while there is no ground to be had. */
    private readonly _pauses = new Map<Pawn, IDisposable>();

    public constructor(
        private readonly _stage: Stage,
        private readonly _adoption: Adoption,
        private readonly _cells: Cells,
        private readonly _spawns: Spawns,
        private readonly _keptState: KeptState,
        private readonly _maps: Maps,
    ) {}

    /** With `keepsPoses`, the players' places stand too, for a load that leaves the players as they are. */
    public leave(keepsPoses: boolean): void {
        const stage = this._stage;
        if (!stage.isBetweenMaps) {
            this._keep(keepsPoses);
        }
        if (!keepsPoses) {
            [...stage.players].forEach((player) => stage.ledger.sections.delete(poseKey(player)));
        }
        stage.isBetweenMaps = true;
        this.clear();
        this.pausePawns();
    }

    /** Disposes of the map, its cells and the spawns that nobody carries, and keeps nothing. */
    public clear(): void {
        const stage = this._stage;
        const references = stage.references();
        const spawns = [...this._spawns.live.values()].filter(
            ({ root, isFromBuilder, owner }) =>
                isFromBuilder || (references.playerOf(root) === undefined && owner.facts.player === undefined),
        );
        const cells = [...this._cells.loaded].map(({ owner }) => owner!);
        const going = new Set([this._maps.owner, ...cells, ...spawns.map(({ owner }) => owner)]);
        const isGoing = (pawn: Pawn): boolean =>
            pawn.getScene() !== stage.homeScene || going.has(contentOwners.get(pawn)!);
        for (const player of stage.players) {
            player.starts.forget(isGoing);
            player.starts.noteArrival(null);
            if (player.pawn && isGoing(player.pawn)) {
                player.pawn = player.starts.firsts.at(-1)?.pawn ?? null;
            }
        }
        this._cells.clear();
        spawns.forEach((spawn) => this._spawns.close(spawn));
        cells.forEach((owner) => this._adoption.close(owner));
        this._maps.close();
        stage.map = null;
    }

    public pausePawns(): void {
        for (const { pawn } of this._stage.players) {
            if (pawn && !this._pauses.has(pawn)) {
                this._pauses.set(pawn, suspend(pawn, "pause"));
            }
        }
    }

    public resumePawns(): void {
        const pauses = [...this._pauses.values()];
        this._pauses.clear();
        pauses.forEach((pause) => pause.dispose());
    }

    private _keep(keepsPoses: boolean): void {
        const { owners, players, ledger } = this._stage;
        const capture = new Capture(this._stage.references(), "lenient");
        for (const owner of owners.values()) {
            if (owner.facts.kind !== "game" && owner.facts.kind !== "player") {
                this._keptState.keep(owner, capture);
            }
        }
        for (const player of keepsPoses ? players : []) {
            ledger.put(capturePose(player, capture.references));
        }
    }
}
