import type { Node } from "@babylonjs/core/node.js";

import { capturePose, poseKey } from "../players/poses.js";
import { Capture } from "../snapshot/capture.js";
import { contentOwners } from "../snapshot/owner.js";
import type { Adoption } from "./adoption.js";
import type { Cells } from "./cells.js";
import type { KeptSpawns } from "./keptSpawns.js";
import type { KeptState } from "./keptState.js";
import type { Maps } from "./maps.js";
import type { ISpawn, Spawns } from "./spawns.js";
import type { Stage } from "./stage.js";

/** Leaves a map: keeps its state, takes the players out of it, and disposes of it. */
export class Departure {
    /** Who had which pawn when the build began. */
    private _pawns: Map<Node, string> | undefined;

    public constructor(
        private readonly _stage: Stage,
        private readonly _adoption: Adoption,
        private readonly _cells: Cells,
        private readonly _spawns: Spawns,
        private readonly _keptSpawns: KeptSpawns,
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
        const isGoing = (pawn: Node): boolean => this._isGoing(pawn, (spawn) => spawns.includes(spawn));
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

    /** The builder is about to run, and may give the players other pawns. */
    public notePawns(isAfresh: boolean): void {
        this._pawns = (!isAfresh && this._pawns) || this._stage.pawns();
    }

    /** Keeps the spawns that came along but cannot stay as they are, since their pawn or their scene is another. */
    public handOver(): void {
        const { ledger, players, scene } = this._stage;
        const capture = new Capture(this._stage.references(), "lenient");
        const { references } = capture;
        references.pawns = this._pawns ?? references.pawns;
        this._pawns = undefined;
        for (const { owner, root } of this._spawns.live.values()) {
            const id = references.playerOf(root);
            const pawn = id === undefined ? undefined : players.get(id)?.pawn;
            const stays = pawn && references.pawns.get(pawn) === id && root.getScene() === scene;
            if (id !== undefined && !stays && !ledger.sections.has(owner.key)) {
                this._keptState.keep(owner, capture);
            }
        }
    }

    private _keep(keepsPoses: boolean): void {
        const { owners, players, ledger } = this._stage;
        const capture = new Capture(this._stage.references(), "lenient");
        const { references } = capture;
        for (const owner of owners.values()) {
            const spawn = this._spawns.live.get(owner.key);
            const pawn = spawn && players.get(references.playerOf(spawn.root) ?? "")?.pawn;
            if (pawn && !this._isGoing(pawn, () => false)) {
                // It comes along as it is, and may still change on the way.
                this._keptSpawns.locate(spawn, references);
            } else if (owner.facts.kind !== "game" && owner.facts.kind !== "player") {
                this._keptState.keep(owner, capture);
            }
        }
        for (const player of keepsPoses ? players : []) {
            ledger.put(capturePose(player, references));
        }
    }

    private _isGoing(node: Node, isSpawnGoing: (spawn: ISpawn) => boolean): boolean {
        const owner = contentOwners.get(node);
        const spawn = owner && this._spawns.live.get(owner.key);
        return node.getScene() !== this._stage.homeScene || (spawn ? isSpawnGoing(spawn) : owner?.isClosed === false);
    }
}
