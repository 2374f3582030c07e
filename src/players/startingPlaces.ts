import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Pawn } from "../common/types.js";
import { readTransform } from "../motion/place.js";
import { readView } from "../motion/view.js";
import type { Anchor } from "../snapshot/facts.js";

/** Where a pawn stood at some time. */
export interface IStart {
    readonly pawn: Pawn;
    readonly parent: Nullable<Node>;
    readonly transform: readonly number[];
}

function startOf(pawn: Pawn): IStart {
    return { pawn, parent: pawn.parent, transform: readTransform(pawn) };
}

/** A player's designed state: where a new game puts it, and a load of a save that does not know it. */
export class StartingPlaces {
    /** Where the open map's builder left the pawn. */
    public arrival: IStart | undefined;
    /** The camera's view when the player got it. */
    public view: Record<string, unknown> | undefined;
    /** The parent that a save gave a pawn, while that is in an unloaded cell. */
    public waitingParent: { pawn: Pawn; anchors: Anchor[] } | undefined;
    private _firsts: IStart[] = [];

    /** The pawns that the player has had and that still exist, each where it was first possessed, oldest first. */
    public get firsts(): readonly IStart[] {
        return (this._firsts = this._firsts.filter(({ pawn }) => !pawn.isDisposed()));
    }

    public notePawn(pawn: Nullable<Pawn>): void {
        if (pawn && !this.firsts.some((first) => first.pawn === pawn)) {
            this._firsts.push(startOf(pawn));
        }
    }

    public noteCamera(camera: Nullable<Camera>): void {
        this.view = camera ? readView(camera) : undefined;
    }

    public noteArrival(pawn: Nullable<Pawn>): void {
        this.arrival = pawn ? startOf(pawn) : undefined;
        this.waitingParent = undefined;
    }

    /** Forgets the pawns that are about to go with their map. */
    public forget(isGoing: (pawn: Pawn) => boolean): void {
        this._firsts = this.firsts.filter(({ pawn }) => !isGoing(pawn));
    }
}
