import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { Download } from "../common/download.js";
import { type IIssue, messageOf } from "../common/issues.js";
import { listen } from "../common/listen.js";
import type { Pawn } from "../common/types.js";
import type { ControllerFinder } from "./controllerFinder.js";
import { controllerWatches, linkedByGame } from "./controllerWatches.js";
import { isControllerNode } from "./kinds.js";
import { StandIn } from "./standIn.js";

const download = /* @__PURE__ */ new Download(
    "links controllers",
    "ControllerFinder",
    () => import("./controllerFinder.js"),
);

/**
 * Knows which character controllers of a scene have no node yet. Each goes by its helper node, which is all that the
 * scene has of it. The code that finds their nodes imports Babylon's controller, so it is downloaded only for a scene
 * that has one.
 */
export class ControllerWatch implements IDisposable {
    public finder?: ControllerFinder;
    /** Each with the id of the frame in which it was made, or lost its link. */
    public readonly unlinked = new Map<TransformNode, number>();
    private _standIns = new WeakMap<Node, StandIn>();
    private _download?: Promise<void>;
    private _failure = "";
    private readonly _listeners: IDisposable[];

    public constructor(public readonly scene: Scene) {
        controllerWatches.set(scene, this);
        const add = (node: TransformNode): void => {
            if (isControllerNode(node) && !linkedByGame.has(node)) {
                this.unlinked.set(node, scene.getFrameId());
                void this._downloadAsync();
            }
        };
        scene.transformNodes.forEach(add);
        this._listeners = [
            listen(scene.onNewTransformNodeAddedObservable, add),
            listen(scene.onTransformNodeRemovedObservable, (node) => isControllerNode(node) && this.forget(node)),
        ];
    }

    /** Undefined while every controller has its node. */
    public standInFor(node: Node): StandIn | undefined {
        if (this.unlinked.size > 0 && !this._standIns.has(node)) {
            this._standIns.set(node, new StandIn(node as Pawn));
        }
        return this.unlinked.size > 0 ? this._standIns.get(node) : undefined;
    }

    /** Notes where each node that a controller could move is now. */
    public notePlaces(): StandIn[] {
        const { transformNodes, meshes, cameras } = this.scene;
        const nodes = this.unlinked.size > 0 ? [...transformNodes, ...meshes, ...cameras] : [];
        const standIns = nodes.filter((node) => !isControllerNode(node)).map((node) => this.standInFor(node)!);
        standIns.forEach((standIn) => standIn.notePlace());
        return standIns;
    }

    /** Resolves when a controller that has no node yet could be linked in the first frame after a load. */
    public async prepareForLoadAsync(): Promise<void> {
        if (this.unlinked.size > 0) {
            await this._downloadAsync();
            this.finder?.findNodes();
            this.notePlaces();
        }
    }

    /** The issue about the controllers that have no node. A save leaves out those that no frame has had a chance to link. */
    public findUnlinked(asker: "save" | "validate"): IIssue[] {
        this.finder?.findNodes();
        const helpers = [...this.unlinked].filter(([, frame]) => asker !== "save" || frame < this.scene.getFrameId());
        if (helpers.length === 0) {
            return [];
        }
        void this._downloadAsync();
        const place = helpers[0][0].position.asArray().map(Math.round).join(", ");
        const message =
            `The PhysicsCharacterController near (${place}), 1 of ${helpers.length} with no node, is not saved. ` +
            `Copy its position to a node in each frame, or call LinkMover(node, controller).${this._failure}`;
        return [{ code: "unlinkedController", message }];
    }

    /** For a controller that has its node. */
    public markLinked(helper: TransformNode): void {
        if (this.unlinked.delete(helper) && this.unlinked.size === 0) {
            this._standIns = new WeakMap();
        }
    }

    /** For a controller that is disposed, or that the game links itself. */
    public forget(helper: TransformNode): void {
        this.markLinked(helper);
        this.finder?.forget(helper);
    }

    public dispose(): void {
        controllerWatches.delete(this.scene);
        this.unlinked.clear();
        [...this._listeners, this.finder].forEach((each) => each?.dispose());
    }

    /** A download that fails is tried again by the next save, load or new controller. */
    private _downloadAsync(): Promise<void> {
        return (this._download ??= (async () => {
            // A `LinkMover` on the game's next line makes the download needless.
            await null;
            try {
                const module = this.unlinked.size > 0 && (await download.getAsync());
                this.finder =
                    module && controllerWatches.get(this.scene) === this
                        ? new module.ControllerFinder(this)
                        : undefined;
                this._failure = "";
            } catch (error) {
                this._failure = ` ${messageOf(error)}`;
            }
            this._download = this.finder && this._download;
        })());
    }
}
