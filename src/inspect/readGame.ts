import type { Node } from "@babylonjs/core/node.js";
import type { Report } from "../common/issues.js";
import { ValueEditor } from "../values/editor.js";
import { Names, withoutNumbers } from "./names.js";
import { type IReaderOptions, Reader } from "./readings.js";
import { type ISubject, SceneReader } from "./readScene.js";
import type { Trial } from "./trial.js";

/** The whole game at one moment, by keys that a load does not change. */
export type Subjects = Map<string, ISubject>;

/** Reads one game, any number of times: its scene, the watched objects and the saved values. */
export class GameReader {
    /** Where the watched objects hold each node that they have held in any reading. */
    public readonly holders = new Map<Node, string>();
    private readonly _names: Names;

    /** `other` has read the same game before it was started again. */
    public constructor(
        private readonly _trial: Trial,
        private readonly _watch: Record<string, object>,
        private readonly _report: Report,
        other?: GameReader,
    ) {
        this._names = new Names((node) => _trial.refOf(node), other?._names);
    }

    public readonly read = (): Subjects => {
        const scenes = new SceneReader(this._names, this._trial.fieldsLeftAlone(), this._report);
        const subjects = scenes.read(this._trial.game.scene);
        return new Map([
            ...subjects,
            ...this._readWatched(scenes.options, subjects),
            ...this._readValues(scenes.options),
        ]);
    };

    private _readWatched(options: IReaderOptions, scene: Subjects): [string, ISubject][] {
        const reader = new Reader({
            ...options,
            readNode: (node, path) => {
                this.holders.set(node, this.holders.get(node) ?? path);
                return options.readNode(node, path);
            },
        });
        // A field that holds a node's own vector is that vector, and is right only while it stays so.
        for (const { kind, id, object } of scene.values()) {
            for (const field of kind === "node" ? (["position", "rotation", "scaling"] as const) : []) {
                reader.paths.set((object as Record<string, object>)[field], `the ${field} of "${withoutNumbers(id)}"`);
            }
        }
        return Array.from(reader.read(Object.entries(this._watch)), ([id, reading]) => [
            `watched ${id}`,
            { id, kind: "watched", object: this._watch[id], reading },
        ]);
    }

    /** The game's values as a save holds them, which shows a `load` that does not undo its `save`. */
    private _readValues(options: IReaderOptions): [string, ISubject][] {
        const editor = new ValueEditor();
        return this._trial
            .sections()
            .filter(({ owner }) => owner.kind !== "pose")
            .flatMap(({ key, records }) =>
                records.map((record): [string, ISubject] => {
                    const reading = new Reader(options).read([["value", editor.open(record)]]).get("value")!;
                    return [`value ${key} ${record.id}`, { id: record.id, kind: "value", reading }];
                }),
            );
    }
}
