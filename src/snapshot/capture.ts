import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IRecord, ISection, IStoredValue } from "../common/records.js";
import type { Failure } from "../common/result.js";
import type { Pawn } from "../common/types.js";
import { readTransform } from "../motion/place.js";
import { isEnabled } from "../motion/suspend.js";
import { readVelocity } from "../motion/velocity.js";
import type { Entry } from "./entry.js";
import type { Extra } from "./facts.js";
import type { Owner } from "./owner.js";
import { has, type Parts } from "./parts.js";
import { parentFacts } from "./places.js";
import type { References } from "./references.js";
import { NoValue } from "../values/freeValues.js";
import { SizeTotal } from "../values/size.js";
import { forEachPrefetched } from "./prefetch.js";

/** One pass that turns live objects into records. */
export class Capture {
    private readonly _total = new SizeTotal();
    // Each parent's world matrix; null for the identity.
    private readonly _frames = new Map<Node, Nullable<Matrix>>();

    /**
     * A save fails on a value that cannot be saved. When content is put away, nobody can be told no, so a `lenient`
     * capture reports it and keeps the object without its values.
     */
    public constructor(
        public readonly references: References,
        private readonly _mode: "strict" | "lenient",
    ) {}

    /** An owner's entries of `parts`, and its records that stand, which are newer than their objects. */
    public section(owner: Owner, parts: Parts = null): ISection {
        const standing = this.references.directory.ledger.sections.get(owner.key)?.records;
        const records = [...(standing?.values() ?? [])].filter(({ part }) => has(parts, part));
        forEachPrefetched([...owner.entries.values()], (entry) => {
            const part = this.references.partOf(entry);
            if (has(parts, part) && !standing?.has(entry.id)) {
                records.push(this.record(entry, part));
            }
        });
        for (const record of owner.gone.values()) {
            if (has(parts, record.part) && !standing?.has(record.id)) {
                records.push(record);
            }
        }
        return { key: owner.key, owner: owner.facts, records };
    }

    public record(entry: Entry, part: string, isDoubtful = entry.isDoubtful): IRecord {
        const { node, id, isDestroyed, isPatient } = entry;
        const { value, marks } = this._value(entry);
        const transform = node && readTransform(node);
        const place = node && this._placeFacts(entry, node, transform!, part);
        return {
            id,
            part,
            isEnabled: !node || isEnabled(node),
            isDestroyed,
            isPatient,
            transform: entry.savesPlace ? transform : null,
            velocity: node && entry.savesPlace ? readVelocity(node) : null,
            value,
            marks,
            extra: isDoubtful ? { ...place, isDoubtful } : (place ?? undefined),
        };
    }

    /** The record of a node that is being disposed. It has lost its parent by now, so its place is the designed one. */
    public remains(entry: Entry): IRecord {
        const { designed, designedParent, id, isPatient } = entry;
        const { value, marks } = this._value(entry);
        const local = Vector3.FromArray(designed.transform ?? readTransform(entry.node!));
        const frame = designedParent && this._frameOf(designedParent);
        const at = (frame ? Vector3.TransformCoordinates(local, frame) : local).asArray();
        const part = entry.group ?? (this.references.playerOf(designedParent) === undefined ? "world" : "players");
        return { ...designed, id, part, isPatient, isDestroyed: true, velocity: null, value, marks, extra: { at } };
    }

    /** An entry's values, as a save holds them. */
    private _value(entry: Entry): IStoredValue {
        try {
            return entry.values.capture(entry.id, this.references.values, this._total);
        } catch (error) {
            if (this._mode === "strict") {
                throw error;
            }
            this.references.report({ code: "unsavableValue", message: (error as Failure).message });
            return NoValue;
        }
    }

    private _placeFacts(entry: Entry, node: Pawn, transform: readonly number[], part: string): Extra | undefined {
        const { references } = this;
        let facts: Extra | undefined;
        const frame = node.parent && this._frameOf(node.parent);
        if (frame || !entry.savesPlace) {
            const local = Vector3.FromArray(transform);
            facts = { at: (frame ? Vector3.TransformCoordinates(local, frame) : local).asArray() };
        }
        if (entry.savesPlace && entry.waitingParent && !node.parent) {
            facts = { parent: entry.waitingParent, isLoose: true };
        } else if (entry.savesPlace && node.parent !== entry.designedParent) {
            facts = { ...facts, ...parentFacts(node, references) };
        }
        // The world's records always load with their map; a pawn's or a game's group's may load in another.
        if (part !== "world") {
            const isCarried = references.playerOf(node.parent) !== undefined;
            if (!isCarried && (references.pawns.has(node) || entry.owner?.facts.kind === "game")) {
                facts = { ...facts, map: references.directory.map };
            }
        }
        return facts;
    }

    private _frameOf(parent: Node): Nullable<Matrix> {
        let frame = this._frames.get(parent);
        if (frame === undefined) {
            const matrix = parent.computeWorldMatrix(true);
            frame = matrix.equals(Matrix.IdentityReadOnly) ? null : matrix;
            this._frames.set(parent, frame);
        }
        return frame;
    }
}
