import { Observable } from "@babylonjs/core/Misc/observable.js";
import { Node } from "@babylonjs/core/node.js";
import type { Aspects } from "../aspects/aspects.js";
import { assets } from "../aspects/asset.js";
import type { ClosedWorld } from "../aspects/closedWorld.js";
import { callAbove } from "../aspects/lateContent.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import type { ISave, ISection, SavedRef } from "../common/records.js";
import { Failure, type Result } from "../common/result.js";
import type { ISaveStore } from "../common/saveStore.js";
import { Call } from "../flows/call.js";
import { Loads } from "../flows/load.js";
import { captureWhole } from "../flows/save.js";
import type { Continuity } from "../plugin/continuity.js";
import { cellIdOf, pinCell, runtimeOf } from "../plugin/link.js";
import type { Runtime } from "../plugin/runtime.js";
import { Slots } from "../slots/slots.js";
import { registryOf } from "../state/builds.js";
import { entries } from "../state/entry.js";
import { MemoryStore } from "../storage/memoryStore.js";
import { withDraws } from "../values/createCalls.js";
import type { Side } from "./findings.js";
import type { Subjects } from "./readGame.js";
import type { ISubject } from "./readScene.js";
import { StillFrames } from "./stillFrames.js";

/** How long the checker waits for its load, and then for that load's cells and callbacks. */
const MaxWaitMs = 30_000;
const FrameMs = 16;
/** Looks follow state in one frame, but a hold has to end first, and a controller finds its ground in the frame after. */
const SettlingFrames = 4;

/** The slot that a restarted game finds in its store. */
const RestartSlot = "Checker";

/** A save in memory, and the game as it was then. */
export interface IMoment {
    readonly save: ISave;
    readonly readings: Side;
    /** The cells that were loaded. */
    readonly cells: ReadonlySet<string>;
    /** What `Math.random` gave in the still frames after the save. Those after a load get the same. */
    readonly draws: number[];
}

/** What saves a thing. */
export interface IHowSaved {
    /** Whether `SaveAll` covers it, or an instance that holds it. */
    readonly hasAspects: boolean;
    /** For a node: whether its place is saved. */
    readonly hasPlace: boolean;
}

/** The checker's save and load, with the game's time stopped around each. It is all that the checker knows of the core. */
export class Trial {
    public readonly call: Call;
    /** Whether the game had called `SaveAll` on its scene as the check began. */
    public readonly coversScene: boolean;
    private readonly _runtime: Runtime;
    private readonly _kinds = new WeakMap<object, IHowSaved>();

    /** The trial of a restarted game reports to the `call` of the first. */
    public constructor(
        public readonly game: Continuity,
        call?: Call,
    ) {
        this._runtime = runtimeOf(game);
        this.call = call ?? new Call(this._runtime);
        this.coversScene = callAbove(null, game.scene) !== undefined;
    }

    /** False while the game blocks saves, or is between maps. */
    public get canSave(): boolean {
        return this.game.saves.blockReasons.length === 0 && !this._runtime.isBuilding;
    }

    /** How a node or an asset is saved. It keeps its first answer, since the game may be disposed for its restart. */
    public howSaved(thing: object): IHowSaved {
        if (!this._kinds.has(thing)) {
            const isHeld = !!(registryOf(this.game.scene).closedWorld as ClosedWorld | undefined)?.isHeld(thing);
            const hasAspects =
                isHeld || assets.has(thing as never) || entries.get(thing as Node)?.aspects !== undefined;
            this._kinds.set(thing, { hasAspects, hasPlace: isHeld || (thing instanceof Node && !!this.refOf(thing)) });
        }
        return this._kinds.get(thing)!;
    }

    /** The names of the fields that the game has told saves to skip, or to move with a clock. */
    public fieldsLeftAlone(): Set<string> {
        const all = this._runtime.worldParts.state.owners.allEntries();
        const options = all.flatMap((entry) => [
            entry.options,
            (entry.aspects as Aspects<Node> | undefined)?.metadataOptions ?? {},
        ]);
        return new Set(options.flatMap(({ skip = [], clocks = {} }) => [...skip, ...Object.keys(clocks)]));
    }

    public refOf(node: Node): SavedRef | undefined {
        return this._runtime.worldParts.state.references().refOf(node);
    }

    /** The game's records as they are now. Unlike a save, this is never refused. */
    public sections(): readonly ISection[] {
        return this._runtime.world.capture(null, "lenient", this.call.report);
    }

    /** Saves in memory, and reads the game at the save and a few still frames later. */
    public save(read: () => Subjects): IMoment {
        this.call.refuseWithoutAuthority();
        const frames = new StillFrames(this.game);
        try {
            frames.draw();
            const save = captureWhole(this._runtime, this.call, true);
            const first = read();
            const cells = new Set(this.game.scene.getNodes().flatMap((node) => cellIdOf(node) ?? []));
            const draws: number[] = [];
            withDraws(draws, () => frames.draw(SettlingFrames));
            return { save, cells, draws, readings: [first, read()] };
        } finally {
            frames.dispose();
        }
    }

    /** A new store that holds this save alone, as this game would have written it. */
    public async storeAsync(save: ISave): Promise<ISaveStore> {
        const store = new MemoryStore();
        const slots = new Slots({
            changed: new Observable(),
            ...this._runtime.settings,
            store,
            profile: this.game.saves.profile,
            report: this.call.report,
            combine: (_, newer) => newer,
            onSlotChanged: () => {},
        });
        try {
            this.call.unwrap(await slots.importSaveAsync(RestartSlot, save));
            return store;
        } finally {
            slots.dispose();
        }
    }

    /** Loads a moment's save from memory. */
    public loadAsync(moment: IMoment, read: () => Subjects): Promise<Side> {
        return this._loadAsync(() => new Loads(this._runtime).loadSaveAsync(moment.save), moment, read);
    }

    /** Loads it from the store of `storeAsync`, on which this game was started. */
    public loadStoredAsync(moment: IMoment, read: () => Subjects): Promise<Side> {
        const loadAsync = async (): Promise<Result> => {
            const result = await this.game.saves.loadAsync(RestartSlot);
            const message =
                "The restarted game does not find the save. Give it the store that restart gets, and the same gameId and profile.";
            return result.status === "notFound" ? { ...result, status: "invalidInput", message } : result;
        };
        return this._loadAsync(loadAsync, moment, read);
    }

    /** Whether a thing that is new since the save has only come with a cell that was not loaded then. */
    public isStreamedIn({ kind, object }: ISubject, { save, cells }: IMoment): boolean {
        const node = (kind === "node" ? object : (object as { emitter?: object }).emitter) as Node | undefined;
        if (!node?.getScene) {
            return false;
        }
        const cell = cellIdOf(node);
        const section = this.refOf(node)?.section;
        const isKeptSpawn = save.sections.some(({ key, owner }) => key === section && owner.kind === "spawn");
        return cell === null ? isKeptSpawn : !cells.has(cell);
    }

    /** Loads, and reads the game at once and a few still frames after all that was there at the save is back. */
    private async _loadAsync(
        load: () => Promise<Result>,
        { cells, draws }: IMoment,
        read: () => Subjects,
    ): Promise<Side> {
        this._refuseIfDisposed();
        const frames = new StillFrames(this.game);
        const pins: { dispose(): void }[] = [];
        try {
            // This takes up the time since the game's last frame.
            frames.draw();
            // A builder may wait for a frame.
            let result: Result | undefined;
            const loading = load().then((finished) => (result = finished));
            await Promise.race([loading, nextFrameAsync()]);
            await this._drawWhileAsync(frames, () => (result ? undefined : "its map or a prefab to be built"), loading);
            this.call.unwrap(result!);
            const first = read();
            cells.forEach((id) => pins.push(pinCell(this.game, id)));
            await this._drawWhileAsync(frames, () => this._missing(cells));
            withDraws(draws, () => frames.draw(SettlingFrames));
            return [first, read()];
        } finally {
            [frames, ...pins].forEach((each) => each.dispose());
        }
    }

    /** Draws until nothing is missing, and gives up after `MaxWaitMs`. `sooner` ends the pause between two frames. */
    private async _drawWhileAsync(
        frames: StillFrames,
        findMissing: () => string | undefined,
        sooner?: Promise<unknown>,
    ): Promise<void> {
        let isLate = false;
        const timer = setOwnTimeout(() => (isLate = true), MaxWaitMs);
        try {
            for (let missing = findMissing(); missing; missing = findMissing()) {
                if (isLate) {
                    throw new Failure("busy", `After ${MaxWaitMs} ms, the load still waits for ${missing}.`);
                }
                frames.draw();
                await Promise.race([nextFrameAsync(), ...(sooner ? [sooner] : [])]);
                this._refuseIfDisposed();
            }
        } finally {
            clearTimeout(timer);
        }
    }

    /** `call` may be that of the first game. */
    private _refuseIfDisposed(): void {
        new Call(this._runtime).refuseIfDisposed();
    }

    private _missing(cells: ReadonlySet<string>): string | undefined {
        const cell = [...cells].find((id) => !this.game.world.isCellLoaded(id));
        const isRestoring = this._runtime.worldParts.state.callbacks.unfinished > 0;
        return cell !== undefined ? `the cell "${cell}"` : isRestoring ? "a load or onRestored callback" : undefined;
    }
}

function nextFrameAsync(): Promise<undefined> {
    return new Promise((resolve) => setOwnTimeout(() => resolve(undefined), FrameMs));
}
