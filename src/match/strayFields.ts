import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Node } from "@babylonjs/core/node.js";
import { describe } from "../common/checks.js";
import type { Fields } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import type { HavokHistory } from "../liveness/havokHistory.js";
import { listGameFields } from "../liveness/nodeFields.js";
import type { RollbackLoop } from "../liveness/rollbackLoop.js";
import { Capture, isReference, kindOf } from "./capture.js";
import type { GameData } from "./gameData.js";
import type { Spawns } from "./spawns.js";

/** Listing a mesh's fields takes about 5 µs. */
const NodesPerCheck = 16;

/** Names the fields that play has changed on a node, and that no rollback puts back. */
export class StrayFields {
    /** A hash of each field as it was built. */
    private readonly _built = new WeakMap<TransformNode, Map<string, number>>();
    private readonly _named = new Set<string>();
    /** The nodes that are still to be checked in this round. */
    private _queue: TransformNode[] = [];

    /** Make it once the level is built. */
    public constructor(
        private readonly _loop: RollbackLoop,
        private readonly _data: GameData,
        private readonly _spawns: Spawns,
        private readonly _physics: HavokHistory | undefined,
        private readonly _report: Report,
    ) {
        this._listNodes().forEach((node) => this._built.set(node, this._read(node)));
    }

    /** Checks the next few nodes. */
    public check(): void {
        this._queue = this._queue.length > 0 ? this._queue : this._listNodes();
        for (const node of this._queue.splice(0, NodesPerCheck).filter((each) => !each.isDisposed())) {
            const hashes = this._read(node);
            // All that a spawn was built with is rolled back. Its parts count as built when they are first seen.
            if (!this._built.has(node) && !this._spawns.of(node)) {
                this._built.set(node, hashes);
            }
            for (const [key, hash] of hashes) {
                if (hash !== this._built.get(node)?.get(key) && !this._named.has(key)) {
                    this._named.add(key);
                    const message =
                        `The field ${describe(key)} of the node ${describe(node.name)} has changed, and is not rolled ` +
                        `back or sent. If a step changes it, keep it in the match's state, or give it to a spawn in create.`;
                    this._report({ code: "unsavableValue", message });
                }
            }
        }
    }

    /** Those that have a body, that `state` holds or that are subjects or their parts, less those that the game tracks itself. */
    private _listNodes(): TransformNode[] {
        const subjects = this._loop.liveness
            .lives()
            .flatMap(({ subject }) => [subject, ...(subject instanceof Node ? subject.getDescendants() : [])]);
        const all = new Set([...(this._physics?.nodes ?? []), ...this._data.listReferences(), ...subjects]);
        for (const { subject, latest } of this._loop.tracks) {
            if (!(latest instanceof Capture)) {
                all.delete(subject);
            }
        }
        return [...all].filter((each) => each instanceof TransformNode);
    }

    private _read(node: TransformNode): Map<string, number> {
        const hashes = new Map<string, number>();
        for (const key of [...listGameFields(node), "metadata"]) {
            const value = (node as unknown as Fields)[key];
            // A material, a control or a callback is for drawing.
            const isData = isReference(value) ? value instanceof Node || kindOf(value).isGameData : value !== null;
            if (isData && !this._data.isInState(value) && !this._spawns.of(node)?.nodeState?.has(key)) {
                // An instance further in may lead to the whole application.
                const capture = Capture.Of(value, (each) =>
                    each === value ? !(each instanceof Node) : kindOf(each).isPlainData,
                );
                hashes.set(
                    key,
                    capture.hash((each) => String((each as Node).uniqueId)),
                );
            }
        }
        return hashes;
    }
}
