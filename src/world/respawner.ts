import { type AsyncSteps, isThenable, runAtOnce } from "../common/asyncSteps.js";
import { guard } from "../common/notify.js";
import { type IStoredValue, MarkKind } from "../common/records.js";
import { writeTransform } from "../motion/place.js";
import type { GameState } from "../state/gameState.js";
import { argsOf, type OwnerMetadata } from "../state/metadata.js";
import type { References } from "../state/references.js";
import { storeValue } from "../values/freeValues.js";
import { isSameValue, NoValue } from "../values/storedData.js";
import { hasShared } from "../values/tree.js";
import { copyInitial } from "../values/walker.js";
import { notAwaitedBy, reviveArgs } from "./restoreArgs.js";
import type { ArgsObjects } from "./spawnArgs.js";
import { takePart } from "./spawnParts.js";
import type { ISpawn, Spawns } from "./spawns.js";

/** Builds pending spawns again. */
export class Respawner {
    /** The pending spawns whose async prefabs are running, each with the args that it is built from. */
    private readonly _coming = new Map<string, IStoredValue>();

    public constructor(
        private readonly _state: GameState,
        private readonly _spawns: Spawns,
        /** Whether a pending spawn still belongs in the scene, once its async prefab has returned. */
        private readonly _isWanted: (key: string) => boolean,
        private readonly _onRespawned: (spawn: ISpawn) => void,
    ) {}

    /**
     * Builds a pending spawn again, for it to take its records. If that fails, they stay pending. One whose prefab is
     * async is not returned, but announced once it is there.
     */
    public respawn(key: string, references: References): ISpawn | undefined {
        const { pending, callbacks } = this._state;
        const metadata = pending.metadataOf(key)!;
        const { prefab } = metadata;
        if (!this._spawns.prefabs.has(prefab!)) {
            const message = `The save has a "${prefab}", but the game has no such prefab.`;
            return void references.report({ code: "missingPrefab", message });
        }
        if (this._coming.has(key) && isSameValue(this._coming.get(key)!, argsOf(metadata))) {
            return undefined;
        }
        const what = `The prefab "${prefab}"`;
        const run = (): ReturnType<typeof runAtOnce<ISpawn | undefined>> => {
            const { args, awaited, putBack } = reviveArgs(argsOf(metadata), `${prefab}'s args`, references);
            if (notAwaitedBy(pending.recordsOf(key), awaited).size > 0) {
                const cause = `The args of a "${prefab}" have null for a node that is not built yet`;
                references.report({
                    code: "missingReference",
                    message: `${cause}. Keep it in the spawn's state, which gets it later.`,
                });
            }
            try {
                return runAtOnce(this._respawn(key, metadata, args, references));
            } finally {
                putBack();
            }
        };
        const result = guard(what, run, references.report);
        if (!isThenable(result)) {
            return result;
        }
        const args = argsOf(metadata);
        const end = (): unknown => this._coming.get(key) === args && this._coming.delete(key);
        this._coming.set(key, args);
        callbacks.await(
            what,
            (result as Promise<ISpawn | undefined>).finally(end).then((spawn) => spawn && this._onRespawned(spawn)),
        );
        return undefined;
    }

    private *_respawn(
        key: string,
        metadata: OwnerMetadata,
        args: unknown,
        references: References,
    ): AsyncSteps<ISpawn | undefined> {
        const { pending } = this._state;
        const { prefab, start } = metadata;
        const objects: ArgsObjects = new Map();
        storeValue(
            args,
            "args",
            this._state.references(() => undefined),
            objects,
        );
        const read = (): IStoredValue => copyInitial(() => args, { types: this._state.settings.types }) ?? NoValue;
        const hasVector = metadata.argsMarks?.some((each, at) => at % 3 === 1 && each === MarkKind.ofNode);
        const given = (hasVector || hasShared(argsOf(metadata))) && read();
        const scene = this._spawns.scene();
        const keyNow = (): string | undefined => {
            const isCurrent =
                !this._coming.has(key) ||
                (this._isWanted(key) &&
                    scene === this._spawns.scene() &&
                    isSameValue(argsOf(metadata), argsOf(pending.metadataOf(key))));
            return isCurrent && !this._spawns.get(key) ? key : undefined;
        };
        const spawn = yield* this._spawns.build(
            keyNow,
            // These describe what was built then.
            Object.fromEntries(
                Object.entries(metadata).filter(([name]) => !/^(hash|namesakes)$/.test(name)),
            ) as OwnerMetadata,
            args,
            scene,
            (node) => start && writeTransform(node, start),
            true,
        );
        void (spawn && this._spawns.args.add(spawn.owner, objects));
        // An async prefab goes on after the shared objects of its args have got their later content.
        if (spawn && given && this._coming.has(key) && !isSameValue(given, read())) {
            const cause = `The args of a "${prefab}" have an object that has changed since it was spawned, so its async prefab may have built something else`;
            this._state.report({ code: "unsavableValue", message: `${cause}. Give it a copy, or an id.` });
        }
        const saved = pending.metadataOf(key);
        if (spawn && saved?.isPart) {
            return takePart(this._spawns, spawn, saved, references);
        }
        if (spawn && saved && spawn.rootEntry.id !== saved.root) {
            // The prefab names its root differently than it did when this was saved.
            const { id } = spawn.rootEntry;
            pending.putRecord(key, saved, { ...pending.take(key, saved.root!)!, id });
            pending.setMetadata(key, { ...saved, root: id });
        }
        return spawn;
    }
}
