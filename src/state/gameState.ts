import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { Pawn } from "../common/types.js";
import { noteGiven } from "../motion/givenVectors.js";
import type { IValueContext } from "../values/context.js";
import { Shares } from "../values/shares.js";
import type { TypeRegistry } from "../values/types.js";
import { Callbacks } from "./callbacks.js";
import { Capture } from "./capture.js";
import { Pages } from "./columns.js";
import type { DirectLoad } from "./directLoad.js";
import { type IOwnersListener, Owners } from "./owners.js";
import { PendingRecords } from "./pending.js";
import { References } from "./references.js";
import type { UsualRows } from "./usualRows.js";
import { Relinker } from "./relinker.js";
import type { Renames } from "./renameOption.js";
import type { HeldWriter } from "./writeHeld.js";

/** The plugin's settings, as far as this folder reads them. */
export interface IStateSettings {
    readonly version: number;
    readonly types: TypeRegistry;
    readonly renames: Renames;
    readonly changesOnly: boolean;
    readonly restoreBudgetMs: number;
    /** How long the world waits for an async callback; 0 is for ever. */
    readonly maxWaitMs: number;
}

/** What this folder may know of the world and its players. */
export interface IWorldView {
    /** The scene to render. */
    readonly scene: Scene;
    /** The map that is open or being built. Null is the scene as it stands, and what is left between maps. */
    readonly map: Nullable<string>;
    /** From leaving a map until the next has its state or has failed. Nothing streams meanwhile. */
    readonly isBetweenMaps: boolean;
    /** Each possessed node with its player's id. */
    readonly pawns: ReadonlyMap<Node, string>;
    /** Null for a player with no pawn, and undefined for one who is away. */
    pawnOf(player: string): Nullable<Pawn> | undefined;
    /** Whether a node is a player's camera now. */
    isView(node: Node): boolean;
    /** Whether a node is or was a player's pawn or camera. */
    isPlayersNode(node: Node): boolean;
    /** Runs `work` once the code that restores has been downloaded. */
    whenRestorable(work: () => void): void;
}

/** All that a game saves: its live objects by owner, and the records that are pending. */
export class GameState {
    public readonly pending: PendingRecords;
    public readonly owners: Owners;
    public readonly callbacks: Callbacks;
    public readonly relinker = new Relinker();
    public readonly shares = new Shares();
    public readonly pages = new Pages();
    /** The load that is being applied, while some of its objects have neither their records nor pending ones. */
    public direct: DirectLoad | undefined;
    /** Only a restore needs it, so it comes with that code. */
    public heldWriter: HeldWriter | undefined;
    /** It comes with that code too, since no save is stored before it. */
    public nameLosses: IValueContext["nameLosses"] | undefined;
    /** The quick reader of usual entries comes with it as well. Until then a capture reads all the general way. */
    public readUsually: ((capture: Capture) => UsualRows) | undefined;

    public constructor(
        homeScene: Scene,
        public readonly settings: IStateSettings,
        public readonly report: Report,
        public readonly world: IWorldView,
        listener: IOwnersListener,
    ) {
        this.pending = new PendingRecords(report);
        this.callbacks = new Callbacks(settings, report);
        this.owners = new Owners(this, homeScene, listener);
    }

    public tick(elapsedMs: number): void {
        this.relinker.search?.tick();
        this.callbacks.tick(elapsedMs, !this.world.isBetweenMaps);
    }

    /** For looking nodes up, with no change to anything. */
    public references(report = this.report): References {
        return new References(this, report);
    }

    /** Starts a capture, once every new saved node has its owner. `pawns` is who had which pawn, if not those of now. */
    public beginCapture(mode: "strict" | "lenient", report = this.report, pawns?: IWorldView["pawns"]): Capture {
        this._settle();
        return new Capture(new References(this, report, pawns), mode);
    }

    /** Starts applying records, once every new saved node has its owner. */
    public beginApply(report = this.report): References {
        this._settle();
        return this.references(report);
    }

    private _settle(): void {
        this.owners.assign();
        noteGiven(this.world.scene);
    }
}
