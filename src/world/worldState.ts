import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { ISection } from "../common/records.js";
import { finished } from "../format/chunks.js";
import { runNow, type Steps } from "../format/steps.js";
import { type Registry, registryOf } from "../state/builds.js";
import { contentOwners, type Owner } from "../state/owner.js";
import { has, type Parts } from "../state/parts.js";
import type { WorldParts } from "./worldParts.js";

/** The world as a whole: capturing it, forgetting parts of it, and ending it. `WorldTransition` changes it. */
export class WorldState {
    public constructor(
        private readonly _parts: WorldParts,
        public readonly mapNames: ReadonlySet<string>,
    ) {}

    /**
     * The game as it is now. A "strict" capture throws on a value that cannot be saved. What its values lose is reported
     * before this returns, unless `defer` takes that work.
     */
    public capture(
        parts: Parts,
        mode: "strict" | "lenient",
        report: Report,
        defer: (check: Steps) => void = runNow,
    ): readonly ISection[] {
        const { state, maps, spawns, keptState, later } = this._parts;
        later?.formerCells.refileIfDue();
        this.registry.closedWorld?.beforeCapture(state, report, mode);
        const said = new Set<string>();
        let capture = state.beginCapture(mode, (issue) => said.size < said.add(issue.message).size && report(issue));
        const plain = (capture.values.plain = defer === runNow ? undefined : later?.beginPlainCaptures());
        let sections = keptState.capture(capture, parts);
        if (plain?.areShared(capture.values.seen, spawns.args.byOwner.values())) {
            sections = keptState.capture((capture = capture.again()), parts);
        }
        spawns.args.share(capture.values);
        if (capture.values.isStale) {
            // An object turned out to be shared after a value with it was read.
            sections = keptState.capture((capture = capture.again()), parts);
        }
        if (has(parts, "world")) {
            this.registry.isClosed ||= mode === "strict";
            registryOf(maps.scene).closedWorld?.nameUnsaved(capture);
        }
        if (later && defer !== runNow && has(parts, "world")) {
            capture.values.checks.push(() => later.nameNodeLosses(report));
        }
        defer(capture.check());
        return defer === runNow ? sections.map(finished) : sections;
    }

    /** Throws if the game has torn its level down, as for an end screen. */
    public refuseIfTornDown(report: Report): void {
        this.registry.closedWorld?.refuseIfTornDown(this._parts.state, report);
    }

    /** Drops the pending state of a left map or an unloaded cell. */
    public forget(map: Nullable<string>, cell: string | undefined): void {
        const { maps, cells, later } = this._parts;
        if (map === maps.map && !maps.isBetweenMaps && (cell === undefined || cells.ownerOf(cell))) {
            const name = cell === undefined ? "The open map" : `The loaded cell "${cell}"`;
            throw new Error(`${name} cannot be forgotten: only a left map or an unloaded cell can.`);
        }
        later?.forget(map, cell);
    }

    /** Disposes of everything that maps, cells and prefabs built. `dyingScene` is being disposed by the game. */
    public dispose(dyingScene: Nullable<Scene>): void {
        const { state, maps, players, spawns, hooks, readiness, pausedBodies } = this._parts;
        hooks.moveTo(null);
        readiness.dispose();
        maps.leave();
        spawns.dispose();
        players.dispose();
        this.close();
        state.owners.unloader.close(spawns.remove(spawns.all()));
        pausedBodies.dispose();
        maps.dispose(dyingScene);
        state.pending.clear();
        state.owners.dispose();
        this._parts.withLater(({ sweeper }) => sweeper.dispose());
    }

    public get registry(): Registry {
        return registryOf(this._parts.maps.homeScene);
    }

    /** Disposes of the map, its cells and the spawns that nobody carries, and keeps nothing. */
    public close(): void {
        const { state, maps, cells, players, spawns } = this._parts;
        const references = state.references();
        maps.leave();
        const going = spawns
            .all()
            .filter(
                ({ root, isJustBuilt, owner }) =>
                    isJustBuilt ||
                    state.pending.metadataOf(owner.key)?.map !== undefined ||
                    (references.playerOf(root) === undefined && owner.metadata.player === undefined),
            );
        const owners = new Set(going.map(({ owner }) => owner));
        const isGoing = (pawn: Node): boolean => this.isGoing(pawn, owners);
        for (const player of [...players]) {
            player.starts.forget(isGoing);
            player.starts.noteArrival(null);
            if (player.pawn && isGoing(player.pawn)) {
                player.possess(player.starts.pawns.at(-1) ?? null);
            }
        }
        this._parts.later?.cellLoader.clear();
        const loaded = cells.clear();
        state.owners.unloader.close(
            [...spawns.remove(going), ...loaded.map(({ owner }) => owner), maps.owner],
            cells.unloadCallbacks(loaded),
        );
    }

    /** Whether a node is disposed with the map. Of the spawns, only `spawns` are. */
    public isGoing(node: Node, spawns?: ReadonlySet<Owner>): boolean {
        const owner = contentOwners.get(node);
        const isInGoingContent = owner?.metadata.kind === "spawn" ? spawns?.has(owner) : owner?.isClosed === false;
        return node.getScene() !== this._parts.maps.homeScene || isInGoingContent === true;
    }
}
