import { type AsyncSteps, isThenable, runAtOnce } from "../common/asyncSteps.js";
import { guard } from "../common/notify.js";
import type { IStoredValue } from "../common/records.js";
import { writeTransform } from "../motion/place.js";
import type { GameState } from "../state/gameState.js";
import { argsOf, type OwnerMetadata } from "../state/metadata.js";
import type { References } from "../state/references.js";
import { reviveValue } from "../values/reviver.js";
import { isSameValue } from "../values/storedData.js";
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
        const result = guard(what, () => runAtOnce(this._respawn(key, metadata, references)), references.report);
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

    private *_respawn(key: string, metadata: OwnerMetadata, references: References): AsyncSteps<ISpawn | undefined> {
        const { pending } = this._state;
        const { prefab, start } = metadata;
        const args = reviveValue(argsOf(metadata), `${prefab}'s args`, references);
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
            metadata,
            args,
            scene,
            (node) => start && writeTransform(node, start),
            true,
        );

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
