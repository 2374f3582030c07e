import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { IRecord } from "./havokBodies.js";
import { hasState } from "./havokInternals.js";

/** A body's two sync settings as one number, of at least 0. */
const syncOf = (prestep: number, disableSync: boolean): number => 2 * prestep + (disableSync ? 1 : 0);

/**
 * The latest record of each body, for as long as no body comes, goes, dies or revives. Finding the few that have changed
 * takes as long as reading each body's objects from memory, so these are listed side by side.
 */
export class BodyRows {
    /** Snapshots that share this list have the same bodies in the same order. */
    public readonly nodes: readonly TransformNode[];
    /** False if no record has thin instances. */
    public hasInstances = false;
    private _hasNewMass = false;
    private readonly _bodies: readonly PhysicsBody[];
    /** Of each record. The first is -1 for one with a parent, thin instances or a controller, which is compared in full. */
    private readonly _syncs: number[] = [];
    private readonly _shapes: unknown[] = [];

    /** The list is replaced, never changed, so that snapshots can share it. */
    public constructor(public records: readonly IRecord[]) {
        this._bodies = records.map(({ member }) => member.body!);
        this.nodes = this._bodies.map(({ transformNode }) => transformNode);
        records.forEach((record, row) => this._note(record, row));
    }

    /** A body may have been given other mass properties, which `findChanges` otherwise does not read. */
    public noteNewMass(): void {
        this._hasNewMass = true;
    }

    /** The rows whose body differs from its record, or whose record differs from that in `others`. `update` must follow. */
    public findChanges(others: readonly IRecord[]): number[] {
        const { records, nodes, _hasNewMass: hasNewMass, _bodies: bodies, _syncs: syncs, _shapes: shapes } = this;
        const rows: number[] = [];
        for (let row = 0; row < records.length; row++) {
            const body = bodies[row];
            const isSame =
                (syncs[row] === syncOf(body.getPrestepType(), body.disableSync) &&
                    shapes[row] === body.shape &&
                    nodes[row].parent === null &&
                    !hasNewMass) ||
                (!records[row].state.controller && hasState(body, nodes[row], records[row].state.body));
            if (!isSame || others[row] !== records[row]) {
                rows.push(row);
            }
        }
        this._hasNewMass = false;
        return rows;
    }

    public update(rows: readonly number[], recordOf: (row: number) => IRecord): void {
        if (rows.length > 0) {
            const records = this.records.slice();
            rows.forEach((row) => this._note((records[row] = recordOf(row)), row));
            this.records = records;
        }
    }

    private _note({ state: { body, controller } }: IRecord, row: number): void {
        this.hasInstances ||= body.instances !== undefined;
        this._syncs[row] = controller || body.instances || body.parent ? -1 : syncOf(body.prestep, body.disableSync);
        this._shapes[row] = body.shape;
    }
}
