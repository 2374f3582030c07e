// Links a character controller to the node that the game copies its position to. That is the node whose position is
// written, after a use of the controller and in the same frame, with a point that is exactly on the controller's axis.
// The link is checked in each later frame, and ends if the node stops following.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import { listen } from "../common/listen.js";
import type { Pawn } from "../common/types.js";
import { links } from "./adapters.js";
import { bodyAdapterOf } from "./bodyAdapter.js";
import { boundsOf } from "./bodyQueries.js";
import { ControllerAdapter } from "./controllerAdapter.js";
import { addUseListener } from "./controllerUse.js";
import type { ControllerWatch } from "./controllerWatch.js";
import { controllerWatches } from "./controllerWatches.js";
import { pawns } from "./ground.js";
import { partsOf } from "./internals.js";
import { isCamera, placeOf, worldPlaceOf } from "./kinds.js";
import { link } from "./linkMover.js";
import { carryAlong } from "./position.js";
import type { StandIn } from "./standIn.js";
import { addController } from "./surroundings.js";
import { isRemoved, isSuspended } from "./suspend.js";

/** In how many frames in a row a controller may move without its node. */
const MaxMisses = 2;

/** A node that the game has put on a controller's axis. */
interface IFollower {
    readonly standIn: StandIn;
    /** The controller's position that the game read. */
    readonly read: Vector3;
    /** That position minus the node's. */
    readonly offset: Vector3;
}

interface ILink extends IDisposable {
    readonly node: Pawn;
    readonly offset: Vector3;
    /** The other nodes that follow the controller, one of which may become a pawn. */
    readonly others: readonly Pawn[];
    /** The controller's position at the end of the last frame. */
    readonly last: Vector3;
    misses: number;
}

function onUse(controller: PhysicsCharacterController, member: string): void {
    const helper = partsOf(controller).body.transformNode;
    const watch = controllerWatches.get(helper.getScene());
    if (watch?.unlinked.has(helper)) {
        watch.finder?.noteUse(controller, helper, member === "getPosition");
    }
}

/** Makes and checks the links of one scene's controllers. */
export class ControllerFinder implements IDisposable {
    /** The unlinked controllers that have been used since `findNodes`, with the positions that the game has read. */
    private _used = new Map<PhysicsCharacterController, Vector3[]>();
    /** The scene's nodes at the first of those uses. */
    private _standIns: StandIn[] = [];
    /** By the controller's helper node. */
    private readonly _links = new Map<TransformNode, ILink>();
    private readonly _listeners: IDisposable[];
    private _isFirstSearch = true;

    public constructor(private readonly _watch: ControllerWatch) {
        addUseListener(onUse);
        const { scene } = _watch;
        this._listeners = [
            // The first moment after all of the game's `onBeforeRenderObservable` code.
            listen(scene.onBeforeRenderTargetsRenderObservable, () => this.findNodes()),
            listen(scene.onAfterRenderObservable, () => {
                this.findNodes();
                this._links.forEach((each, helper) => this._check(each, helper));
            }),
        ];
    }

    public noteUse(controller: PhysicsCharacterController, helper: TransformNode, isRead: boolean): void {
        if (this._used.size === 0) {
            this._standIns = this._watch.notePlaces();
        }
        const reads = this._used.get(controller) ?? [];
        this._used.set(controller, reads);
        if (isRead && !reads[0]?.equals(helper.position)) {
            reads.unshift(helper.position.clone());
        }
        addController(controller);
    }

    /** Links each controller that has been used to the node that has taken its position since. */
    public findNodes(): void {
        const used = this._used;
        if (used.size === 0) {
            return;
        }
        const written = this._standIns.filter((standIn) => !standIn.node.isDisposed() && standIn.isWritten);
        this._used = new Map();
        this._standIns = [];
        for (const [controller, reads] of used) {
            const helper = partsOf(controller).body.transformNode;
            if (this._watch.unlinked.has(helper)) {
                // The game may have kept the vector that an earlier `getPosition` returned.
                const followers = findFollowers(controller, [...reads, helper.position.clone()], written);
                const taken = new Set(Array.from(this._links.values(), ({ node }) => node));
                this._link(
                    controller,
                    helper,
                    followers.filter(({ standIn }) => !taken.has(standIn.node)),
                );
            }
        }
        this._isFirstSearch = false;
    }

    public forget(helper: TransformNode): void {
        this._links.get(helper)?.dispose();
        this._links.delete(helper);
    }

    public dispose(): void {
        [...this._listeners, ...this._links.values()].forEach((each) => each.dispose());
    }

    private _link(controller: PhysicsCharacterController, helper: TransformNode, followers: IFollower[]): void {
        if (followers.length === 0) {
            return;
        }
        const [{ standIn, read, offset }, ...others] = followers;
        const { node, builtAt, placedAt, notedAt, velocity } = standIn;
        this._watch.markLinked(helper);
        if (links.get(node)?.length) {
            // The game has given the node a mover of its own, which has the say.
            return;
        }
        const adapter = new ControllerAdapter(node, controller, offset, builtAt && { node: builtAt, controller: read });
        // Before the first search, frames may have overwritten the node's place unseen.
        const isPlaced = placedAt && (this._isFirstSearch || placedAt.equals(notedAt!));
        const linked = link(node, adapter);
        if (isPlaced) {
            placeOf(node).copyFrom(placedAt);
            carryAlong(node);
        }
        if (velocity !== undefined && (isPlaced || !placedAt)) {
            adapter.writeVelocity(velocity);
        }
        this._links.set(helper, {
            node,
            offset,
            others: others.map((other) => other.standIn.node),
            last: helper.position.clone(),
            misses: 0,
            dispose: () => {
                linked.dispose();
                bodyAdapterOf(adapter.body).linkedNode = undefined;
            },
        });
    }

    private _check(link: ILink, helper: TransformNode): void {
        const { node, offset, others, last } = link;
        if (!node.isDisposed() && !last.equals(helper.position) && !isSuspended(node) && !isRemoved(node)) {
            // A game that copies before it moves the controller is a frame behind.
            const followed = worldPlaceOf(node).addInPlace(offset);
            const follows = [helper.position, last].some((at) => at.equalsWithEpsilon(followed, toleranceOf(node)));
            link.misses = follows ? 0 : link.misses + 1;
        }
        last.copyFrom(helper.position);
        const hasOtherPawn = !pawns.has(node) && others.some((other) => pawns.has(other));
        if (node.isDisposed() || link.misses > MaxMisses || hasOtherPawn) {
            this.forget(helper);
            this._watch.unlinked.set(helper, this._watch.scene.getFrameId());
        }
    }
}

/** The written nodes that are on a controller's axis and within its height: pawns first, cameras last, then by distance. */
function findFollowers(controller: PhysicsCharacterController, reads: Vector3[], written: StandIn[]): IFollower[] {
    const height = Vector3.Distance(...(boundsOf(partsOf(controller).body) as [Vector3, Vector3]));
    const followers = written.flatMap((standIn): IFollower[] => {
        const place = worldPlaceOf(standIn.node);
        const tolerance = toleranceOf(standIn.node);
        const onAxis = reads
            .map((read) => ({ standIn, read, offset: read.subtract(place) }))
            .filter(({ offset }) => offset.length() <= height && offset.cross(controller.up).length() <= tolerance);
        const exact = onAxis.filter(({ offset }) => offset.length() <= tolerance);
        return (exact.length > 0 ? exact : onAxis).slice(0, 1);
    });
    const rankOf = ({ standIn: { node } }: IFollower): number => (pawns.has(node) ? 0 : isCamera(node) ? 2 : 1);
    return followers.sort((a, b) => rankOf(a) - rankOf(b) || a.offset.length() - b.offset.length());
}

/** How far rounding may take a copied position. A parent's matrix is of single precision. */
function toleranceOf(node: Pawn): number {
    return node.parent ? 1e-3 : 1e-9;
}
