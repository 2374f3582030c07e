import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Fields } from "../common/fields.js";
import { isGameField, listGameFields } from "../liveness/nodeFields.js";
import type { ITrackedState } from "../liveness/track.js";
import { Capture, Nothing } from "./capture.js";
import type { GameData } from "./gameData.js";

/** Where a node's values are in their list. A node with a body has no place there, and its fields follow its metadata. */
const At = { metadata: 0, parent: 1, position: 2, scaling: 5, rotation: 8, w: 11, fields: 12 };

/** A spawned node's `metadata` and the game's own fields on it, and its parent and pose unless a body has those rolled back. */
export class NodeState implements ITrackedState<Capture> {
    /** The fields are keys and values in turns. The rotation is Euler angles if `w` is undefined. */
    private readonly _values: unknown[] = [];
    private readonly _capture: () => Capture;
    private readonly _hasPlace: boolean;
    /** Only this peer can go back to such a parent. A late joiner has the one that `init` gives. */
    private _unnamedParents?: WeakMap<Capture, Node>;
    /** Those that it has had by the end of its spawn's tick, in order. */
    private _keys: string[] = [];
    private _mayHaveNewKeys = true;

    /** `isNamed` says whether every peer can find a node. */
    public constructor(
        private readonly _node: TransformNode,
        data: GameData,
        private readonly _isNamed: (node: Node) => boolean,
    ) {
        this._hasPlace = !_node.physicsBody;
        this._capture = data.watch(this._values);
    }

    /** A step is spawning the node, and may give it fields. */
    public expectFields(): void {
        this._mayHaveNewKeys = true;
    }

    /** Whether it rolls that field back. */
    public has(key: string): boolean {
        return key === "metadata" || this._keys.includes(key);
    }

    public save(): Capture {
        const { _node: node, _values: values, _hasPlace: hasPlace } = this;
        values[At.metadata] = node.metadata;
        if (hasPlace) {
            const { parent, rotationQuaternion: quaternion } = node;
            values[At.parent] = parent && !this._isNamed(parent) ? undefined : parent;
            node.position.toArray(values as number[], At.position);
            node.scaling.toArray(values as number[], At.scaling);
            (quaternion ?? node.rotation).toArray(values as number[], At.rotation);
            values[At.w] = quaternion?.w;
        }
        this._addKeys();
        let length = hasPlace ? At.fields : 1;
        for (const key of this._keys) {
            if (Object.hasOwn(node, key)) {
                values[length++] = key;
                values[length++] = (node as unknown as Fields)[key];
            }
        }
        if (values.length > length) {
            values.length = length;
        }
        if (length === 1 && node.metadata === null) {
            return Nothing;
        }
        const capture = this._capture();
        if (!hasPlace || values[At.parent] !== undefined) {
            return capture;
        }
        const own = new Capture(capture.root, capture.reach, capture.contents);
        (this._unnamedParents ??= new WeakMap()).set(own, node.parent!);
        return own;
    }

    public load(saved: Capture): void {
        const { _node: node, _hasPlace: hasPlace } = this;
        const values = (saved.restore() ?? [null]) as number[];
        node.metadata = values[At.metadata];
        if (hasPlace) {
            const named = values[At.parent] as unknown as Node | null | undefined;
            const parent = named === undefined ? this._unnamedParents?.get(saved) : named;
            node.parent = parent === undefined || parent?.isDisposed() ? node.parent : parent;
            node.position.fromArray(values, At.position);
            node.scaling.fromArray(values, At.scaling);
            node.rotationQuaternion = values[At.w] === undefined ? null : (node.rotationQuaternion ?? new Quaternion());
            (node.rotationQuaternion ?? node.rotation).fromArray(values, At.rotation);
        }
        const start = hasPlace ? At.fields : 1;
        this._addKeys();
        if (this._keys.length > 0 || values.length > start) {
            this._loadFields(values, start);
        }
    }

    private _loadFields(values: readonly unknown[], start: number): void {
        const fields = new Map<string, unknown>();
        for (let at = start; at < values.length; at += 2) {
            fields.set(String(values[at]), values[at + 1]);
        }
        // Another peer's snapshot may have fields that this node has never had.
        const added = [...fields.keys()].filter((key) => !this.has(key) && isGameField(this._node, key));
        for (const key of (this._keys = [...this._keys, ...added].sort())) {
            if (fields.has(key)) {
                Reflect.set(this._node, key, fields.get(key));
            } else {
                Reflect.deleteProperty(this._node, key);
            }
        }
    }

    private _addKeys(): void {
        if (this._mayHaveNewKeys) {
            this._mayHaveNewKeys = false;
            this._keys = [...new Set([...this._keys, ...listGameFields(this._node)])].sort();
        }
    }
}
