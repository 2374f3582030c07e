import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { soon } from "../common/soon.js";
import type { Pawn } from "../common/types.js";
import { worldPositionOf } from "../motion/place.js";
import { suspend } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import type { Entry } from "../snapshot/entry.js";
import type { References } from "../snapshot/references.js";
import type { Cells } from "./cells.js";
import type { Stage } from "./stage.js";

const ChecksPerFrame = 8;

/**
 * Pauses the bodies that have no ground to stand on and no hold to wait for it, which would otherwise fall for ever:
 * saved ones and pawns that players have left, in an unloaded cell or between two maps. Between maps pawns pause too.
 */
export class Moorings {
    /** Scans right after the current call, which may add many cells. */
    public readonly scanSoon = soon(() => this.scan());
    /** The bodies that are watched, each with its pause if it has one. */
    private readonly _bodies = new Map<Pawn, Nullable<IDisposable>>();
    private readonly _position = new Vector3();

    public constructor(
        private readonly _stage: Stage,
        private readonly _cells: Cells,
    ) {}

    /** Looks for bodies among all entries, after ground has gone. */
    public scan(): void {
        this.review(this._stage.entries());
    }

    /** Looks at the bodies that it knows, at players' pawns, and at those among `entries`. */
    public review(entries: readonly Entry[] = []): void {
        if (this._isWatching()) {
            this._watch(entries);
            for (const { pawn } of [...this._stage.players].flatMap(({ starts }) => starts.firsts)) {
                this._bodies.set(pawn, this._bodies.get(pawn) ?? null);
            }
        }
        this._check([...this._bodies.keys()]);
    }

    /** Looks at some entries that are new, or newly placed. */
    public add(entries: Iterable<Entry>): void {
        if (this._cells.all.size > 0) {
            this._check(this._watch(entries));
        }
    }

    /** Looks at the next few, which the game or physics may have moved. */
    public tick(): void {
        const next: Pawn[] = [];
        for (const node of this._bodies.keys()) {
            if (next.push(node) === ChecksPerFrame) {
                break;
            }
        }
        this._check(next);
    }

    public dispose(): void {
        this._bodies.forEach((pause) => pause?.dispose());
        this._bodies.clear();
    }

    private _isWatching(): boolean {
        return this._stage.isBetweenMaps || this._cells.all.size > 0;
    }

    private _watch(entries: Iterable<Entry>): Pawn[] {
        const bodies: Pawn[] = [];
        for (const { node } of entries) {
            if (node && (this._bodies.has(node) || readVelocity(node))) {
                this._bodies.set(node, this._bodies.get(node) ?? null);
                bodies.push(node);
            }
        }
        return bodies;
    }

    private _check(nodes: readonly Pawn[]): void {
        const references = nodes.length > 0 ? this._stage.references() : null;
        const isWatching = this._isWatching();
        for (const node of nodes) {
            const pause = this._bodies.get(node);
            // To the back of the line.
            this._bodies.delete(node);
            const isWatched = isWatching && !node.isDisposed();
            const isMoored = isWatched && this._lacksGround(node, references!);
            if (isWatched) {
                this._bodies.set(node, isMoored ? (pause ?? suspend(node, "pause")) : null);
            }
            if (!isMoored) {
                pause?.dispose();
            }
        }
    }

    private _lacksGround(node: Pawn, references: References): boolean {
        return (
            this._stage.isBetweenMaps ||
            (references.playerOf(node) === undefined &&
                this._cells.unloadedAt(worldPositionOf(node, this._position)) !== undefined)
        );
    }
}
