import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { disposeOnce } from "../common/listen.js";
import type { IRecord } from "../common/records.js";
import { soon } from "../common/soon.js";
import type { Pawn } from "../common/types.js";
import { worldPositionOf } from "../motion/place.js";
import type { Player } from "../players/player.js";
import { extraOf, keyOf } from "../snapshot/facts.js";
import { contentOwners } from "../snapshot/owner.js";
import { poseKey } from "../players/poses.js";
import { type Bounds, type Cell, distanceTo } from "./cell.js";
import type { Cells } from "./cells.js";
import type { Stage } from "./stage.js";

/** A pawn that cells load around, as it was when they were last chosen. */
interface ISource {
    /** Null where a player's pawn was, while it has none: the world does not vanish behind a death screen. */
    readonly pawn: Nullable<Pawn>;
    readonly position: Vector3;
    /** Cells this near are wanted whatever their range. */
    readonly reach: number;
}

/** How far beyond its range a cell stays, so that a pawn on the border does not make it flicker. */
function marginOf(range: number): number {
    return Math.max(2, range / 10);
}

/** Chooses which cells are loaded. */
export class Streaming {
    /** Updates right after the current call, frames or not. */
    public readonly updateSoon = soon(() => this.update());
    /** By player, or by the pawn of no player. */
    private _sources = new Map<Player | Pawn, ISource>();
    /** How far any source may move before the choice can change. */
    private _slack = 0;
    private _isStale = true;

    /** For each cell that stays only because a player has or is near a node of it, that node. */
    private _loans: [Cell, Node][] = [];
    /** Pawns of no player that have been held. They would fall as soon as their ground went again. */
    private readonly _guests = new Set<Pawn>();
    private readonly _pins = new Set<{ id: string }>();
    /** The ids of unloaded cells that hold something which a save has a player possess or carry. */
    private readonly _owed = new Set<string>();
    private readonly _position = new Vector3();

    public constructor(
        private readonly _stage: Stage,
        private readonly _cells: Cells,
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

    public addGuest(pawn: Pawn): void {
        this._isStale ||= !this._guests.has(pawn);
        this._guests.add(pawn);
    }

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

    /** Looks for the cells that must load wherever the players are. Call it when records or players have come. */
    public findOwed(): void {
        const { ledger, owners, players, map } = this._stage;
        const prefix = keyOf("cell", "", map);
        const keys = [...players].flatMap((player) => {
            const pose = ledger.get(poseKey(player), "pawn");
            const anchors = [
                ...((pose && extraOf(pose).parent) ?? []),
                ...(player.starts.waitingParent?.anchors ?? []),
            ];
            return [pose && extraOf(pose).pawn?.section, ...anchors.map(({ ref, section }) => ref?.section ?? section)];
        });
        const isCarried = (record: IRecord): boolean =>
            extraOf(record).parent?.some(({ player }) => player !== undefined && players.get(player)) ?? false;
        for (const [key, { records }] of ledger.sections) {
            if (key.startsWith(prefix) && !owners.has(key) && [...records.values()].some(isCarried)) {
                keys.push(key);
            }
        }
        this._owed.clear();
        keys.forEach((key) => key?.startsWith(prefix) && this._owed.add(key.slice(prefix.length)));
        this.invalidate();
    }

    /** The cells that a hold at `position` waits for, loaded or not. */
    public cellsAround(position: Vector3): Cell[] {
        const around: Cell[] = [];
        for (const cell of this._cells.all.values()) {
            if (distanceTo(cell.bounds, position) <= (this._holdRadius || cell.range)) {
                around.push(cell);
            }
        }
        return around;
    }

    /** Costs one distance per pawn, unless one has come near a border. */
    public update(): void {
        if (this._cells.all.size > 0 && !this._stage.isBetweenMaps && (this._isStale || this._hasChanged())) {
            this._choose();
        }
    }

    private _hasChanged(): boolean {
        for (const { pawn, position } of this._sources.values()) {
            if (
                pawn &&
                (pawn.isDisposed() || Vector3.Distance(worldPositionOf(pawn, this._position), position) >= this._slack)
            ) {
                return true;
            }
        }
        return this._loans.length > 0 && this._loans.some(([cell, node]) => !this._isInUse(cell, node));
    }

    private _choose(): void {
        this._findSources();
        const pinned = new Set([...Array.from(this._pins, ({ id }) => id), ...this._owed]);
        const toLoad: [Cell, number][] = [];
        const toUnload: Cell[] = [];
        this._slack = Infinity;
        this._loans = [];
        for (const cell of this._cells.all.values()) {
            const isThere = cell.owner !== null || cell.build !== null;
            let nearest = pinned.has(cell.id) ? 0 : this._nearest(cell, cell.bounds, isThere);
            // What was left outside the box is in reach of a player who comes back to where it is.
            for (const at of (!cell.owner && this._stage.ledger.sections.get(cell.key)?.facts.strays) || []) {
                nearest = Math.min(nearest, this._nearest(cell, [...at, ...at], isThere));
            }
            if (nearest < Infinity && !isThere && !this._cells.resting.has(cell)) {
                toLoad.push([cell, nearest]);
            } else if (nearest === Infinity && isThere) {
                const loan = this._loanOf(cell);
                if (loan) {
                    this._loans.push([cell, loan]);
                } else {
                    toUnload.push(cell);
                }
            }
        }
        this._isStale = toLoad.length + toUnload.length > 0;
        // New cells first, so that an object on a shared border has one to stay in. Any loader may change the cells.
        const isCurrent = (cell: Cell): boolean => this._cells.all.get(cell.id) === cell;
        toLoad.sort((a, b) => a[1] - b[1]).forEach(([cell]) => isCurrent(cell) && this._cells.load(cell));
        toUnload.forEach((cell) => isCurrent(cell) && this._cells.unload(cell));
    }

    /** The distance from `bounds` to the nearest source that has them in the cell's range; Infinity if none has. */
    private _nearest(cell: Cell, bounds: Bounds, hasMargin: boolean): number {
        let nearest = Infinity;
        for (const { position, reach } of this._sources.values()) {
            const range = Math.max(cell.range, reach);
            const border = hasMargin ? range + marginOf(range) : range;
            const distance = distanceTo(bounds, position);
            nearest = distance <= border ? Math.min(nearest, distance) : nearest;
            this._slack = Math.min(this._slack, Math.abs(distance - border));
        }
        return nearest;
    }

    private _findSources(): void {
        const earlier = this._sources;
        this._sources = new Map();
        const add = (key: Player | Pawn, pawn: Nullable<Pawn>, reach: number): void => {
            const position = pawn ? worldPositionOf(pawn, new Vector3()) : earlier.get(key)?.position;
            if (position && (!pawn || pawn.getScene() === this._stage.scene)) {
                this._sources.set(key, { pawn, position, reach });
            }
        };
        for (const player of this._stage.players) {
            add(player, player.pawn, player.isHeld ? this._holdRadius : 0);
        }
        for (const pawn of this._guests) {
            if (pawn.isDisposed()) {
                this._guests.delete(pawn);
            } else {
                add(pawn, pawn, this._holdRadius);
            }
        }
    }

    /** A node of a cell that a player possesses, carries, rides on or is near. */
    private _loanOf(cell: Cell): Node | undefined {
        const { owner } = cell;
        const nodes: Node[] = owner ? cell.straysOf(owner) : [];
        for (const pawn of this._stage.pawns().keys()) {
            nodes.push(...pawn.getDescendants());
            for (let each: Nullable<Node> = pawn; each; each = each.parent) {
                nodes.push(each);
            }
        }
        return nodes.find((node) => contentOwners.get(node) === owner && this._isInUse(cell, node));
    }

    private _isInUse(cell: Cell, node: Node): boolean {
        if (node.isDisposed()) {
            return false;
        }
        const at = worldPositionOf(node as Pawn, this._position);
        const border = cell.range + marginOf(cell.range);
        return [...this._stage.pawns().keys()].some(
            (pawn) =>
                node.isDescendantOf(pawn) ||
                pawn.isDescendantOf(node) ||
                Vector3.Distance(worldPositionOf(pawn as Pawn, new Vector3()), at) <= border,
        );
    }
}
