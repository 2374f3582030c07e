import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { disposeOnce } from "../common/listen.js";
import type { IRecord } from "../common/records.js";
import type { Pawn } from "../common/types.js";
import { worldPositionOf } from "../motion/place.js";
import { extraOf, keyOf } from "../snapshot/facts.js";
import { contentOwners } from "../snapshot/owner.js";
import { poseKey } from "../players/poses.js";
import { type Cell, distanceTo } from "./cell.js";
import type { Cells } from "./cells.js";
import type { Stage } from "./stage.js";

/** A pawn that cells load around, as it was when they were last chosen. */
interface ISource {
    readonly pawn: Pawn;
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
    private _sources: ISource[] = [];
    /** How far any source may move before the choice can change. */
    private _slack = 0;
    private _isStale = true;
    private _isUpdateQueued = false;
    /** Cells out of range that stay only because a player has something of theirs. */
    private _borrowed: Cell[] = [];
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

    /** Chooses again right after the current call, frames or not. */
    public updateSoon(): void {
        if (!this._isUpdateQueued) {
            this._isUpdateQueued = true;
            void Promise.resolve().then(() => {
                this._isUpdateQueued = false;
                this.update();
            });
        }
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
            return (pose && extraOf(pose).pawn?.section) ?? [];
        });
        const isCarried = (record: IRecord): boolean =>
            extraOf(record).parent?.some(({ player }) => player !== undefined && players.get(player)) ?? false;
        for (const [key, { records }] of ledger.sections) {
            if (key.startsWith(prefix) && !owners.has(key) && [...records.values()].some(isCarried)) {
                keys.push(key);
            }
        }
        this._owed.clear();
        keys.forEach((key) => key.startsWith(prefix) && this._owed.add(key.slice(prefix.length)));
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
        for (const { pawn, position } of this._sources) {
            if (
                pawn.isDisposed() ||
                !(Vector3.Distance(worldPositionOf(pawn, this._position), position) < this._slack)
            ) {
                return true;
            }
        }
        return this._borrowed.length > 0 && this._borrowed.some((cell) => !this._isBorrowed(cell));
    }

    private _choose(): void {
        this._findSources();
        const pinned = new Set([...Array.from(this._pins, ({ id }) => id), ...this._owed]);
        const toLoad: [Cell, number][] = [];
        const toUnload: Cell[] = [];
        this._slack = Infinity;
        this._borrowed = [];
        for (const cell of this._cells.all.values()) {
            const isThere = cell.owner !== null || cell.build !== null;
            let nearest = pinned.has(cell.id) ? 0 : Infinity;
            for (const { position, reach } of this._sources) {
                const range = Math.max(cell.range, reach);
                const border = isThere ? range + marginOf(range) : range;
                const distance = distanceTo(cell.bounds, position);
                nearest = distance <= border ? Math.min(nearest, distance) : nearest;
                this._slack = Math.min(this._slack, Math.abs(distance - border));
            }
            if (nearest < Infinity && !isThere && !this._cells.resting.has(cell)) {
                toLoad.push([cell, nearest]);
            } else if (nearest === Infinity && isThere) {
                (this._isBorrowed(cell) ? this._borrowed : toUnload).push(cell);
            }
        }
        this._isStale = toLoad.length + toUnload.length > 0;
        // New cells first, so that an object on a shared border has one to stay in. Any loader may change the cells.
        const isCurrent = (cell: Cell): boolean => this._cells.all.get(cell.id) === cell;
        toLoad.sort((a, b) => a[1] - b[1]).forEach(([cell]) => isCurrent(cell) && this._cells.load(cell));
        toUnload.forEach((cell) => isCurrent(cell) && this._cells.unload(cell));
    }

    private _findSources(): void {
        const sourceOf = (pawn: Pawn, reach: number): ISource => ({
            pawn,
            reach,
            position: worldPositionOf(pawn, new Vector3()),
        });
        this._guests.forEach((pawn) => pawn.isDisposed() && this._guests.delete(pawn));
        this._sources = [
            ...[...this._stage.players].flatMap(({ pawn, isHeld }) =>
                pawn ? sourceOf(pawn, isHeld ? this._holdRadius : 0) : [],
            ),
            ...Array.from(this._guests, (pawn) => sourceOf(pawn, this._holdRadius)),
        ].filter(({ pawn }) => pawn.getScene() === this._stage.scene);
    }

    private _isBorrowed({ owner }: Cell): boolean {
        return [...this._stage.players].some(
            ({ pawn }) =>
                owner && pawn && [pawn, ...pawn.getDescendants()].some((node) => contentOwners.get(node) === owner),
        );
    }
}
