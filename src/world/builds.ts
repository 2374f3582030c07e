import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { Registry } from "../snapshot/registry.js";

/** One call of a map builder, cell loader or prefab. */
export interface IBuild {
    readonly signal: AbortSignal;
    /** Nodes with a lower `uniqueId` were there before it. */
    readonly firstUniqueId: number;
    /** What was spawned inside `run`. It is part of the content, wherever it is put. */
    readonly extras: TransformNode[];
    /** Calls the builder. */
    run<T>(builder: () => T): T;
    /** Nobody wants its content any more, though it may still be making some. */
    abort(): void;
    /** It has returned or thrown. */
    end(): void;
}

/** The builds under way. Until one returns its content, nobody knows which of the new saved nodes are its own. */
export class Builds {
    /** The build whose `run` is on the stack. */
    public current: IBuild | undefined;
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
            extras: [],
            run: (builder) => {
                const outer = this.current;
                this.current = build;
                try {
                    return builder();
                } finally {
                    this.current = outer;
                }
            },
            abort: () => controller.abort(),
            end: () => {
                this._running.delete(build);
                // Those that no content has taken, since the build failed.
                build.extras.splice(0).forEach((extra) => extra.isDisposed() || extra.dispose());
            },
        };
        this._running.set(build, Registry.Count);
        return build;
    }
}
