import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { type BoneName, parentOf, readBone } from "../motion/bones.js";
import { watchGiven } from "../motion/givenVectors.js";
import { type IVectors, readTransform, vectorsOf } from "../motion/place.js";
import { readView } from "../motion/view.js";
import type { IPlacement } from "../state/applyPlaces.js";
import type { Anchor, RecordExtra } from "../state/metadata.js";

/** Where a pawn stood at some time. */
export interface IStart {
    readonly pawn: Pawn;
    readonly parent: Nullable<Node>;
    readonly bone: BoneName | undefined;
    readonly transform: readonly number[];
    readonly vectors: IVectors;
}

/** Every node that has been some player's pawn or camera. */
export const playersNodes = new WeakSet<Node>();

function startOf(pawn: Pawn): IStart {
    return {
        pawn,
        parent: parentOf(pawn),
        bone: readBone(pawn),
        transform: readTransform(pawn),
        vectors: vectorsOf(pawn),
    };
}

/** A player's initial state: where a new game puts it, and a load of a save that does not know it. */
export class StartingPlaces {
    /** The camera's view when the player got it. */
    public view: Record<string, unknown> | undefined;
    /** The camera's vectors then. */
    public viewVectors: IVectors | undefined;
    /** The parent that a save gave a pawn, while that is in an unloaded cell. */
    public pendingParent: { pawn: Pawn; anchors: Anchor[] } | undefined;
    /** The platform that a save has the pawn on, while that is in an unloaded cell. */
    public pendingPlatform: RecordExtra["aboard"];
    /** Where the open map's builder left the pawn. */
    private _arrival: IStart | undefined;
    /** The pawns that the player has had, each where it was first possessed, oldest first. */
    private _firsts: IStart[] = [];

    /** The pawns that the player has had and that still exist, oldest first. */
    public get pawns(): Pawn[] {
        this.forget((pawn) => pawn.isDisposed());
        return this._firsts.map(({ pawn }) => pawn);
    }

    /** Where the player starts: where the open map put it, or else where it first stood. */
    public get start(): IStart | undefined {
        return [this._arrival, ...this._firsts].find((start) => start && !start.pawn.isDisposed());
    }

    /** Whether the player had a pawn when the open map started. */
    public get hasArrived(): boolean {
        return this._arrival !== undefined;
    }

    /** A pawn's parent, bone and vectors when the player first had it. */
    public initialParentOf(pawn: Nullable<Pawn>): Omit<IPlacement, "node" | "record"> {
        const first = this._firsts.find((each) => each.pawn === pawn);
        return { initialParent: first?.parent ?? null, initialBone: first?.bone, vectors: first?.vectors };
    }

    public notePawn(pawn: Nullable<Pawn>): void {
        if (pawn && !this.pawns.includes(pawn)) {
            this._firsts.push(startOf(pawn));
            watchGiven(pawn, vectorsOf(pawn));
            playersNodes.add(pawn);
        }
    }

    public noteCamera(camera: Nullable<Camera>): void {
        this.view = camera ? readView(camera) : undefined;
        if (camera) {
            watchGiven(camera, (this.viewVectors = vectorsOf(camera)));
            playersNodes.add(camera);
        }
    }

    public noteArrival(pawn: Nullable<Pawn>): void {
        this._arrival = pawn ? startOf(pawn) : undefined;
        this.pendingParent = this.pendingPlatform = undefined;
    }

    /** Forgets the pawns that are about to go with their map. */
    public forget(isGoing: (pawn: Pawn) => boolean): void {
        this._firsts = this._firsts.filter(({ pawn }) => !isGoing(pawn));
    }
}
