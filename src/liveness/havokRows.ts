import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { IRecord } from "./havokBodies.js";
import { hasState, type IBodyState } from "./havokInternals.js";

/**
 * The latest record of each body, for as long as no body comes, goes, dies or revives. Finding the few that have changed
 * takes as long as reading each body's objects from memory, so these are listed side by side.
 */
export class BodyRows {
    /** Snapshots that share this list have the same bodies in the same order. */
    public readonly nodes: readonly TransformNode[];
    /** False if no record has thin instances. */
    public hasInstances = false;
    private readonly _bodies: readonly PhysicsBody[];
    /** Undefined for a controller's body, which always counts as changed. */
    private readonly _states: (IBodyState | undefined)[];

    /** The list is replaced, never changed, so that snapshots can share it. */
    public constructor(public records: readonly IRecord[]) {
        this._bodies = records.map(({ member }) => member.body!);
        this.nodes = this._bodies.map(({ transformNode }) => transformNode);
        this._states = records.map((record) => this._note(record));
    }

    /** The rows whose body differs from its record, or whose record differs from that in `others`. */
    public findChanges(others = this.records): number[] {
        const { records, nodes, _bodies: bodies, _states: states } = this;
        const rows: number[] = [];
        for (let row = 0; row < records.length; row++) {
            const state = states[row];
            if (!state || !hasState(bodies[row], nodes[row], state) || others[row] !== records[row]) {
                rows.push(row);
            }
        }
        return rows;
    }

    public update(rows: readonly number[], recordOf: (row: number) => IRecord): void {
        if (rows.length > 0) {
            const records = this.records.slice();
            rows.forEach((row) => (this._states[row] = this._note((records[row] = recordOf(row)))));
            this.records = records;
        }
    }

    private _note({ state }: IRecord): IBodyState | undefined {
        this.hasInstances ||= state.body.instances !== undefined;
        return state.controller ? undefined : state.body;
    }
}
