import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";
import { soon } from "../common/soon.js";
import type { Pawn } from "../common/types.js";
import { isPartOf, treeOf } from "../motion/bones.js";
import { nodesJoinedTo } from "../motion/joinedNodes.js";
import { worldPositionOf } from "../motion/place.js";
import { platformCellOf } from "../players/footing.js";
import type { Player } from "../players/player.js";
import type { Players } from "../players/players.js";
import { sectionsAwaitedBy } from "../players/restorePoses.js";
import type { GameState } from "../state/gameState.js";
import { contentOwners, type Owner } from "../state/owner.js";
import { waitingFor } from "../state/waitingIndex.js";
import { type Bounds, distanceTo } from "./boxes.js";
import { type ICell, straysOf, unloadRangeOf } from "./cell.js";
import type { CellLoader } from "./cellLoader.js";
import type { Cells } from "./cells.js";

/** The furthest that a pawn may move, in scene units, before the cells are chosen again. */
const MaxSlack = 8;

/** A pawn that cells load around, as it was when they were last chosen. */
interface ISource {
    /** Null where a player's pawn was, while it has none: the world does not vanish behind a death screen. */
    readonly pawn: Nullable<Pawn>;
    readonly position: Vector3;
    /** Cells this near are wanted whatever their range. */
    readonly reach: number;
    /** How far it may move before the choice can change. */
    slack: number;
}

/** Chooses which cells are loaded. A choice costs in proportion to the pawns and the cells around them. */
export class Streaming {
    /** Updates right after the current call, frames or not. */
    public readonly updateSoon = soon(() => this.update());
    /** By player, or by the pawn of no player. */
    private _sources = new Map<Player | Pawn, ISource>();
    private _isStale = true;
    /** For each cell that stays only because a player has or is near a node of it, that node. */
    private _keptLoadedBy: [ICell, Node][] = [];
    /** Pawns of no player that have been held. They would fall as soon as their ground went again. */
    private readonly _otherPawns = new Set<Pawn>();
    private readonly _pins = new Set<{ id: string }>();
    private readonly _position = new Vector3();

    public constructor(
        private readonly _state: GameState,
        private readonly _players: Players,
        private readonly _cells: Cells,
        private readonly _loader: CellLoader,
        private readonly _holdRadius: number,
    ) {}

    /** Chooses again at the next frame. */
    public invalidate(): void {
        this._isStale = true;
    }

    /** The places that pawns had were in another map. */
    public forgetPlaces(): void {
        this._sources.clear();
    }

    /** Loads cells around a pawn of no player, for as long as it exists. */
    public addPawn(pawn: Pawn): void {
        this._isStale ||= !this._otherPawns.has(pawn);
        this._otherPawns.add(pawn);
    }

    /** Keeps a cell loaded until disposed. */
    public pin(id: string): IDisposable {
        const pin = { id };
        this._pins.add(pin);
        this.invalidate();
        this.updateSoon();
        return disposeOnce(() => {
            this._pins.delete(pin);
            this.invalidate();
        });
    }

    /** Costs one distance per pawn, unless one has come near a border. */
    public update(): void {
        if (!this._cells.isEmpty && !this._state.world.isBetweenMaps && (this._isStale || this._hasChanged())) {
            this._choose();
        }
    }

    private _hasChanged(): boolean {
        for (const { pawn, position, slack } of this._sources.values()) {
            if (
                pawn &&
                (pawn.isDisposed() || Vector3.Distance(worldPositionOf(pawn, this._position), position) >= slack)
            ) {
                return true;
            }
        }
        return this._keptLoadedBy.length > 0 && this._keptLoadedBy.some(([cell, node]) => !this._isInUse(cell, node));
    }

    private _choose(): void {
        const cells = this._cells;
        const wanted = this._findWanted();
        const toLoad = [...wanted.values()].filter(
            ({ cell }) => !this._loader.isPresent(cell.id) && !this._loader.isAwaitingRetry(cell.id),
        );
        const unwanted = this._loader.present().filter(({ id }) => !wanted.has(id));
        const used = unwanted.length > 0 ? this._nodesOfPawns() : undefined;
        const toUnload: ICell[] = [];
        this._keptLoadedBy = [];
        for (const cell of unwanted) {
            const owner = cells.ownerOf(cell.id);
            const nodes = owner ? [...straysOf(cell, owner), ...(used!.get(owner) ?? [])] : [];
            const node = nodes.find((each) => contentOwners.get(each) === owner && this._isInUse(cell, each));
            if (node) {
                this._keptLoadedBy.push([cell, node]);
            } else {
                toUnload.push(cell);
            }
        }
        this._isStale = toLoad.length + toUnload.length > 0;
        // New cells first, so that an object on a shared border has one to stay in. Any loader may change the cells.
        for (const { cell } of toLoad.sort((a, b) => a.distance - b.distance)) {
            const current = this._loader.isPresent(cell.id) ? undefined : cells.get(cell.id);
            if (current) {
                this._loader.load(current);
            }
        }
        if (toUnload.length > 0) {
            this._loader.unload(toUnload);
        }
    }

    /** By id: each cell that should be loaded, with its distance from the nearest pawn. */
    private _findWanted(): Map<string, { cell: ICell; distance: number }> {
        const cells = this._cells;
        const wanted = new Map<string, { cell: ICell; distance: number }>();
        const consider = (cell: ICell, bounds: Bounds, source: ISource): void => {
            const range = Math.max(cell.range, source.reach);
            const border = this._loader.isPresent(cell.id) ? unloadRangeOf(range) : range;
            const distance = distanceTo(bounds, source.position);
            source.slack = Math.min(source.slack, Math.abs(distance - border));
            if (distance <= border && distance < (wanted.get(cell.id)?.distance ?? Infinity)) {
                wanted.set(cell.id, { cell, distance });
            }
        };
        for (const source of this._findSources()) {
            const distance = unloadRangeOf(source.reach) + MaxSlack;
            cells.near(source.position, distance).forEach((cell) => consider(cell, cell.bounds, source));
            // What was left outside its cell's box is in reach of a player who comes back to where it is.
            this._loader.straysNear(source.position, distance).forEach(({ cell, at }) => consider(cell, at, source));
        }
        this._requiredCells().forEach((cell) => wanted.set(cell.id, { cell, distance: 0 }));
        return wanted;
    }

    /** The cells that load wherever the players are: pinned ones, and those with a player's saved pawn or load. */
    private _requiredCells(): ICell[] {
        const { pending } = this._state;
        const keys = [...this._players].flatMap((player) => [
            ...sectionsAwaitedBy(player, pending),
            ...waitingFor(pending, player.owner.key),
            platformCellOf(player, this._state) ?? "",
        ]);
        return [
            ...Array.from(this._pins, ({ id }) => this._cells.get(id)),
            ...keys.map((key) => this._cells.getByKey(key)),
        ].flatMap((cell) => cell ?? []);
    }

    private _findSources(): Iterable<ISource> {
        const earlier = this._sources;
        this._sources = new Map();
        const add = (key: Player | Pawn, pawn: Nullable<Pawn>, reach: number): void => {
            const position = pawn ? worldPositionOf(pawn, new Vector3()) : earlier.get(key)?.position;
            if (position && (!pawn || pawn.getScene() === this._state.world.scene)) {
                this._sources.set(key, { pawn, position, reach, slack: MaxSlack });
            }
        };
        for (const player of this._players) {
            add(player, player.pawn, player.isHeld ? this._holdRadius : 0);
        }
        for (const pawn of this._otherPawns) {
            if (pawn.isDisposed()) {
                this._otherPawns.delete(pawn);
            } else {
                add(pawn, pawn, this._holdRadius);
            }
        }
        return this._sources.values();
    }

    /** By their content's owner: the nodes that players possess, carry, ride on or are joined to. */
    private _nodesOfPawns(): Map<Owner | undefined, Node[]> {
        const nodes = new Map<Owner | undefined, Node[]>();
        const add = (node: Node): void => {
            const owner = contentOwners.get(node);
            (nodes.get(owner) ?? nodes.set(owner, []).get(owner)!).push(node);
        };
        for (const pawn of this._state.world.pawns.keys()) {
            [...treeOf(pawn), ...nodesJoinedTo(pawn)].forEach(add);
            for (let each: Nullable<Node> = pawn; each; each = each.parent) {
                add(each);
            }
        }
        return nodes;
    }

    /** Whether a player possesses, carries, rides on or is near a node of a cell. */
    private _isInUse(cell: ICell, node: Node): boolean {
        if (node.isDisposed()) {
            return false;
        }
        const at = worldPositionOf(node as Pawn, new Vector3());
        return [...this._players].some(
            ({ pawn }) =>
                pawn &&
                (isPartOf(node, pawn) ||
                    pawn.isDescendantOf(node) ||
                    Vector3.Distance(worldPositionOf(pawn, this._position), at) <= unloadRangeOf(cell.range)),
        );
    }
}
