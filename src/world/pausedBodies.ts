import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { soon } from "../common/soon.js";
import type { Pawn } from "../common/types.js";
import { hasChildren } from "../motion/internals.js";
import { canMove, hasMovingInstances, pauseInstances, unannouncedMoversOf } from "../motion/movers.js";
import { worldPositionOf } from "../motion/place.js";
import { suspend } from "../motion/suspend.js";
import type { Player } from "../players/player.js";
import type { Players } from "../players/players.js";
import { entries, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import type { References } from "../state/references.js";
import type { Cells } from "./cells.js";

/** Each watched node is checked at least once in this many frames, before it can have fallen far. */
const FramesPerRound = 10;
const MinChecksPerFrame = 8;

/**
 * Pauses the bodies and other movers that have no ground to stand on and no hold to wait for it, which would otherwise
 * fall for ever: saved ones, the parts of saved nodes, and pawns that players have left, in an unloaded cell or between
 * two maps. Between maps pawns pause too.
 */
export class PausedBodies {
    /** Checks all right after the current call, which may add many cells. */
    public readonly checkAllSoon = soon(() => this.checkAll());
    /** The bodies that are watched, each with its pause if it has one. */
    private readonly _watched = new Map<Pawn, Nullable<IDisposable>>();
    /** The paused ones, by the id of the cell that they wait for. */
    private readonly _byCell = new Map<string, Set<Pawn>>();
    private readonly _position = new Vector3();

    public constructor(
        private readonly _state: GameState,
        private readonly _players: Players,
        private readonly _cells: Cells,
    ) {}

    /** Checks every saved body and pawn, after cells were added or the map is another. */
    public checkAll(): void {
        this._checkWith(() => this._bodiesOf(this._state.owners.allEntries()));
    }

    /** Rechecks moving bodies after a cell unloads. Objects that cannot move cost nothing. */
    public checkMovers(): void {
        this._checkWith(() => unannouncedMoversOf(this._state.world.scene).filter(isSavedMover));
    }

    /** Checks some entries that are new, or newly placed. */
    public checkEntries(added: Iterable<Entry>): void {
        if (!this._cells.isEmpty) {
            this._check(this._bodiesOf(added));
        }
    }

    /** Checks a node that has begun to move by itself, if it or an ancestor is saved. */
    public checkNode(node: Pawn): void {
        if (!this._cells.isEmpty && isSavedMover(node)) {
            this._check([node]);
        }
    }

    /** Checks the pawns that a player has or had, and what they carry. */
    public checkPlayer({ starts }: Player): void {
        if (this._isWatching()) {
            const carried = starts.pawns.flatMap((pawn) => pawn.getDescendants() as Pawn[]);
            this._check([...starts.pawns, ...carried.filter((node) => this._watched.has(node))]);
        }
    }

    /** Checks those that waited for any of these cells, one of which has loaded. */
    public checkCells(ids: readonly string[]): void {
        const nodes = ids.flatMap((id) => [...(this._byCell.get(id) ?? [])]);
        ids.forEach((id) => this._byCell.delete(id));
        this._check(nodes);
    }

    /** Checks the next few, which the game or physics may have moved. */
    public tick(): void {
        const next: Pawn[] = [];
        for (const node of this._watched.keys()) {
            if (next.push(node) >= Math.max(MinChecksPerFrame, this._watched.size / FramesPerRound)) {
                break;
            }
        }
        this._check(next);
    }

    public dispose(): void {
        for (const [node, pause] of this._watched) {
            pause?.dispose();
            pauseInstances(node, () => false);
        }
        this._watched.clear();
        this._byCell.clear();
    }

    private _checkWith(movers: () => Pawn[]): void {
        this._byCell.clear();
        const isWatching = this._isWatching();
        const bodies = isWatching ? movers() : [];
        const pawns = isWatching ? [...this._players].flatMap(({ starts }) => starts.pawns) : [];
        this._check([...new Set([...this._watched.keys(), ...bodies, ...pawns])]);
    }

    private _isWatching(): boolean {
        return this._state.world.isBetweenMaps || !this._cells.isEmpty;
    }

    private _bodiesOf(among: Iterable<Entry>): Pawn[] {
        const found: Pawn[] = [];
        const visit = (node: Pawn): void => {
            if (this._watched.has(node) || canMove(node)) {
                found.push(node);
            }
            if (hasChildren(node)) {
                (node.getChildren((child) => !entries.get(child)?.owner) as Pawn[]).forEach(visit);
            }
        };
        for (const { node } of among) {
            if (node) {
                visit(node);
            }
        }
        return found;
    }

    private _check(nodes: readonly Pawn[]): void {
        const references = nodes.length > 0 ? this._state.references() : null;
        const isWatching = this._isWatching();
        for (const node of nodes) {
            const pause = this._watched.get(node);
            // Adding it again puts it last in the order of `tick`.
            this._watched.delete(node);
            const isWatched = isWatching && !node.isDisposed();
            const isPaused = isWatched && this._lacksGround(node, references!);
            if (isWatched) {
                this._watched.set(node, isPaused ? (pause ?? suspend(node, "pause")) : null);
            }
            if (!isPaused) {
                pause?.dispose();
                pauseInstances(node, (position) => isWatched && this._waitsForCell(node, position));
            }
        }
    }

    private _lacksGround(node: Pawn, references: References): boolean {
        if (this._state.world.isBetweenMaps) {
            return true;
        }
        // Thin instances have places of their own.
        const hasPlace = references.playerOf(node) === undefined && !hasMovingInstances(node);
        return hasPlace && this._waitsForCell(node, worldPositionOf(node, this._position));
    }

    /** Whether the cell at `position` is unloaded. If so, `node` is checked when it has loaded. */
    private _waitsForCell(node: Pawn, position: Vector3): boolean {
        const cell = this._cells.unloadedAt(position);
        if (cell) {
            this._byCell.set(cell.id, (this._byCell.get(cell.id) ?? new Set()).add(node));
        }
        return Boolean(cell);
    }
}

function isSavedMover(node: Pawn): boolean {
    return isSavedPart(node) && canMove(node);
}

function isSavedPart(node: Nullable<Node>): boolean {
    return node !== null && (Boolean(entries.get(node)?.owner) || isSavedPart(node.parent));
}
