import type { Node } from "@babylonjs/core/node.js";
import type { ISave, ISection, SavedRef } from "../common/records.js";
import { Failure } from "../common/result.js";
import { Call } from "../flows/call.js";
import { Loads } from "../flows/load.js";
import { captureWhole } from "../flows/save.js";
import type { Continuity } from "../plugin/continuity.js";
import { linkOf } from "../plugin/link.js";
import type { Runtime } from "../plugin/runtime.js";
import type { ISubject } from "./readScene.js";
import { StillFrames } from "./stillFrames.js";

/** How long the checker waits for the cells and callbacks of its load. */
const MaxWaitMs = 30_000;
const FrameMs = 16;
/** Looks follow state in one frame, but a hold has to end first, and a controller finds its ground in the frame after. */
const SettlingFrames = 4;

/** The checker's save and load, with the game's time stopped around each. */
export class Trial {
    public readonly call: Call;
    private readonly _runtime: Runtime;
    /** The cells that were loaded at the save. */
    private _cells = new Set<string>();

    public constructor(private readonly _game: Continuity) {
        this._runtime = linkOf(_game) as Runtime;
        this.call = new Call(this._runtime);
    }

    public refOf(node: Node): SavedRef | undefined {
        return this._runtime.worldParts.state.references().refOf(node);
    }

    /** The game's records as they are now. Unlike a save, this is never refused. */
    public sections(): readonly ISection[] {
        return this._runtime.world.capture(null, "lenient", this.call.report);
    }

    /** Saves in memory, and reads the game at the save and a few still frames later. */
    public save<T>(read: () => T): [ISave, T[]] {
        this.call.refuseWithoutAuthority();
        const frames = new StillFrames(this._game);
        try {
            frames.draw();
            const save = captureWhole(this._runtime, this.call);
            const first = read();
            this._cells = new Set(this._game.scene.getNodes().flatMap((node) => this._runtime.cellOf(node) ?? []));
            frames.draw(SettlingFrames);
            return [save, [first, read()]];
        } finally {
            frames.dispose();
        }
    }

    /** Loads, and reads the game at once and a few still frames after all that was there at the save is back. */
    public async loadAsync<T>(save: ISave, read: () => T): Promise<T[]> {
        const runtime = this._runtime;
        this.call.refuseIfDisposed();
        const frames = new StillFrames(this._game);
        const pins: { dispose(): void }[] = [];
        try {
            const loading = new Loads(runtime).loadSaveAsync(save);
            // A builder may wait for a frame.
            while (!(await Promise.race([loading, nextFrameAsync()]))) {
                frames.draw();
            }
            this.call.unwrap(await loading);
            const first = read();
            this._cells.forEach((id) => pins.push(runtime.pinCell(id)));
            const end = performance.now() + MaxWaitMs;
            for (let missing = this._missing(); missing; missing = this._missing()) {
                if (performance.now() > end) {
                    throw new Failure("busy", `${MaxWaitMs} ms after the load, the game still waits for ${missing}.`);
                }
                frames.draw();
                await nextFrameAsync();
                this.call.refuseIfDisposed();
            }
            frames.draw(SettlingFrames);
            return [first, read()];
        } finally {
            [frames, ...pins].forEach((each) => each.dispose());
        }
    }

    /** Whether a thing that is new since the save has only come with a cell that was not loaded then. */
    public isStreamedIn({ kind, object }: ISubject, save: ISave): boolean {
        const node = (kind === "node" ? object : (object as { emitter?: object }).emitter) as Node | undefined;
        if (!node?.getScene) {
            return false;
        }
        const cell = this._runtime.cellOf(node);
        const section = this.refOf(node)?.section;
        const isKeptSpawn = save.sections.some(({ key, owner }) => key === section && owner.kind === "spawn");
        return cell === null ? isKeptSpawn : !this._cells.has(cell);
    }

    private _missing(): string | undefined {
        const cell = [...this._cells].find((id) => !this._game.world.isCellLoaded(id));
        const isRestoring = this._runtime.worldParts.state.callbacks.unfinished > 0;
        return cell !== undefined ? `the cell "${cell}"` : isRestoring ? "a load or onRestored callback" : undefined;
    }
}

function nextFrameAsync(): Promise<undefined> {
    return new Promise((resolve) => setTimeout(resolve, FrameMs));
}
