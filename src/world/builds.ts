import type { Scene } from "@babylonjs/core/scene.js";
import { Registry } from "../snapshot/registry.js";

/** One call of a map builder, cell loader or prefab. */
export interface IBuild {
    readonly signal: AbortSignal;
    /** Nodes with a lower `uniqueId` were there before it. */
    readonly firstUniqueId: number;
    /** Nobody wants its content any more, though it may still be making some. */
    abort(): void;
    /** It has returned or thrown. */
    end(): void;
}

/** The builds under way. Until one returns its content, nobody knows which of the new saved nodes are its own. */
export class Builds {
    /** Each with the registry's count at its start. */
    private readonly _running = new Map<IBuild, number>();

    /** Entries from this count on may belong to a build that is still wanted. */
    public get horizon(): number {
        let horizon = Infinity;
        this._running.forEach((count, { signal }) => (horizon = signal.aborted ? horizon : Math.min(horizon, count)));
        return horizon;
    }

    /** Whether an entry that came at `count` may belong to any build, wanted or not. */
    public mayOwn(count: number): boolean {
        return [...this._running.values()].some((start) => start <= count);
    }

    public begin(scene: Scene): IBuild {
        const controller = new AbortController();
        const build: IBuild = {
            signal: controller.signal,
            firstUniqueId: scene.getUniqueId(),
            abort: () => controller.abort(),
            end: () => void this._running.delete(build),
        };
        this._running.set(build, Registry.Count);
        return build;
    }
}
