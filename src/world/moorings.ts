import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Pawn } from "../common/types.js";
import { worldPositionOf } from "../motion/place.js";
import { suspend } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import type { References } from "../snapshot/references.js";
import type { Cell } from "./cell.js";
import type { Cells } from "./cells.js";
import type { Stage } from "./stage.js";

const ChecksPerFrame = 8;

/** Pauses the saved bodies that stand in an unloaded cell but are not its own, which would otherwise fall for ever. */
export class Moorings {
    private readonly _moored = new Map<Pawn, { cell: Cell; pause: IDisposable }>();
    private readonly _position = new Vector3();

    public constructor(
        private readonly _stage: Stage,
        private readonly _cells: Cells,
    ) {}

    /** Moors the bodies that have just been placed, or whose cell has just gone. */
    public moor(): void {
        if (this._cells.all.size === this._cells.loaded.size) {
            return;
        }
        const references = this._stage.references();
        for (const owner of this._stage.owners.values()) {
            for (const { node } of owner.entries.values()) {
                if (node && !this._moored.has(node) && readVelocity(node) && references.playerOf(node) === undefined) {
                    const cell = this._cells.unloadedAt(worldPositionOf(node, this._position));
                    if (cell) {
                        this._moored.set(node, { cell, pause: suspend(node, "pause") });
                    }
                }
            }
        }
    }

    /** Lets go of those whose ground has come, that a player has taken, or that the game has moved away. */
    public review(count = Infinity): void {
        if (this._moored.size === 0) {
            return;
        }
        const references = this._stage.references();
        let left = Math.min(count, this._moored.size);
        for (const [node, mooring] of this._moored) {
            if (left-- === 0) {
                break;
            }
            // To the back of the line, so that each frame looks at the next few.
            this._moored.delete(node);
            if (this._isNeeded(node, mooring.cell, references)) {
                this._moored.set(node, mooring);
            } else {
                mooring.pause.dispose();
            }
        }
    }

    public tick(): void {
        this.review(ChecksPerFrame);
    }

    private _isNeeded(node: Pawn, cell: Cell, references: References): boolean {
        if (node.isDisposed() || this._cells.all.get(cell.id) !== cell || references.playerOf(node) !== undefined) {
            return false;
        }
        const position = worldPositionOf(node, this._position);
        return cell.contains(position) && !this._cells.loadedAt(position);
    }
}
