import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Node } from "@babylonjs/core/node.js";
import { type IDisposable, Scene } from "@babylonjs/core/scene.js";
import { check, checkCallback } from "../common/checks.js";
import { disposeOnce } from "../common/listen.js";
import { ownFieldsOf } from "../motion/ownFields.js";
import { currentBatch, registryOf } from "../state/builds.js";
import { isContent } from "../state/content.js";
import { entries, type Entry, type EntryOptions } from "../state/entry.js";
import { contentOwnerOf } from "../state/owner.js";
import { groupPart } from "../state/parts.js";
import { SaveBehavior } from "../state/saveBehavior.js";
import { privateFieldsOf } from "../values/classFields.js";
import { checkSavedValues, type IStateOptions } from "../values/savedValues.js";
import { Aspects } from "./aspects.js";
import { Asset, assets, type IFoundAsset } from "./asset.js";
import { ClosedWorld, type ICover } from "./closedWorld.js";
import { ContentState } from "./contentState.js";
import type { Thing } from "./disposedContent.js";
import { aspectsOfAsset, aspectsOfNode } from "./kinds.js";
import { calls, filtered, LateContent } from "./lateContent.js";
import { assetsIn, nodesIn, sceneOf, spriteManagersOf } from "./things.js";

/** What `SaveAll` covers, and how it is saved. */
export interface ISaveAllOptions extends IStateOptions {
    /**
     * The game's own objects, such as `{ towers, waves, stats }`, saved as one `state` with this content. Default:
     * none. Its id is "state".
     */
    state?: object;
    /**
     * Asked once for each node, material, animation group, particle system and sprite manager. Default: all are saved.
     * It is also asked about the scene's settings, whose `name` is "scene", and about each timer, observer and GUI
     * control that a save or a load would name. The `getClassName()` of the first two is "Timer" or "Observer". A control
     * is also left out with its container or texture.
     */
    filter?(thing: object): boolean;
    /** The part that they are saved in, as for a `SaveBehavior`. Default: none. */
    group?: string;
    /** Stores only what differs from the state at the call. Default: as their map, grid or `saves.changesOnly` says. */
    changesOnly?: boolean;
}

/**
 * Saves whatever changes in `target`, with no marking, until the result is disposed. It covers:
 *
 * - Any node: what a `SaveBehavior` does, `metadata`, its pivot, and its body's masks, disposal and joints.
 * - A mesh: `isVisible`, `visibility`, `isPickable`, `checkCollisions` with its group and mask, `removeMesh`, which
 *   material it has, morph weights, bones, edited vertex data, thin instances and `instancedBuffers`.
 * - A camera: its `lockedTarget`, and the mesh or the node's `position` that it orbits.
 * - A light: its direction, colours, `intensity`, `range`, `radius` and cone.
 * - A material: `alpha`, each colour property such as `sheen.color`, and a multi-material's `subMaterials`.
 * - An animation group: whether it plays or is paused, its frame, range, speed, loop and weight, its spent events and
 *   blending, and the order of starts.
 * - An animation outside groups: as a group, with its keys and easing. A load stops any other on what is saved. Its
 *   callbacks come back in the same page, and are named after a restart.
 * - A particle system: whether it emits. A load clears live particles, unless their `minLifeTime` is over 3,600.
 * - A sprite manager: each built sprite's place, size, colour, cell, cell animation and disposal. Sprites that play
 *   makes are named, unless an instance with a `create` holds them.
 * - The scene: its fog, `clearColor`, `ambientColor`, `environmentIntensity` and both gravities, as `settings:scene`.
 *
 * A scene is covered as it is when the game first loads, starts or saves, and any other target as it is at the call: in
 * a builder or loader, call it last. Saves and loads name what came later, but for Babylon's helpers and materials that
 * no mesh has. `metadata` is saved as a `state` is, and so are the fields of the game's own subclass of `TransformNode`
 * or `Mesh`. A field that cannot be saved is left alone, with the issue "unsavableValue".
 *
 * No save holds a timer. Saves and loads name those that play has set and that still run, but not those that the game
 * sets as it starts, in an `onRestored` or before the next frame after a load. They also name the observers of frames and
 * physics steps that no saved field holds, if they were added in the scene's frames or input events, as a node was
 * disposed of, by such a timer, or by the `create` of an instance that has gone. In a game with a `create`, so is any
 * observer that comes after the first frame of play. A load cancels the timers that a node's `onDispose` sets as the load
 * takes its instance out, and names those too. A field keeps the handle of a timer that its instance's `create` has set,
 * or if it was saved empty, that timer is cleared.
 *
 * A GUI control that the `state` or such an instance holds gets back what it shows. Any other is named once play has
 * changed, added or removed it.
 *
 * A disposed node comes back with its map or cell, or else as the same object, whose resources are kept until the game
 * is disposed. A texture that the game disposes of by itself stays gone, and the load names it. A node that the game
 * builds again takes the place of the disposed one with its name, class and vertex count. An autosave of a scene that
 * the game has cleared of all its visible saved meshes, the sky apart, is "notInProgress".
 *
 * A node that has a `SaveBehavior`, added before or after, keeps its settings and gains the rest. Pawns' places and
 * players' views stay the players', and so do the assets that only a pawn has. Any other asset belongs to the content
 * that lists it or that it was made with, but a material that other content uses too is the game's.
 */
export function SaveAll(target: Scene | AssetContainer | TransformNode, options: ISaveAllOptions = {}): IDisposable {
    const isTarget = target instanceof Scene || isContent(target);
    check(isTarget, "SaveAll's target", "a Scene, an AssetContainer or a TransformNode", target);
    const { filter, group, changesOnly, state, skip, clocks } = options;
    checkSavedValues({ state, skip, clocks });
    checkCallback("filter", filter);
    check(changesOnly === undefined || typeof changesOnly === "boolean", "changesOnly", "a boolean", changesOnly);
    if (group !== undefined) {
        groupPart(group); // Throws on a bad name.
    }

    const scene = sceneOf(target);
    const nodes = nodesIn(target);
    const registry = registryOf(scene);
    const world = ClosedWorld.Of(scene);
    const entryOptions: EntryOptions = { group, changesOnly, isImplicit: true };
    const [newNodes, added]: [Node[], Asset[]] = [[], []];
    const passes = (thing: Thing): boolean => {
        // A sprite manager, which has no `getScene`, is disposed of at once.
        void ("getScene" in thing && world.disposed.intercept(thing));
        return !filter || filter(thing) || !filtered.add(thing);
    };
    // The game's filter may throw, so it runs before anything changes.
    const select = (among: readonly Node[], found: readonly IFoundAsset[]): [Node[], IFoundAsset[]] => [
        among.filter((node) => !entries.get(node)?.aspects && passes(node)),
        found.filter((each) => isNew(each) && passes(each.target)),
    ];
    const cover = (seen: readonly Node[], [chosen, found]: [Node[], IFoundAsset[]]): void => {
        found.forEach((each) => added.push(addAsset(each, entryOptions, scene)));
        chosen.forEach((node) => (newNodes.push(node), addNode(node, entryOptions, { skip, clocks })));
        seen.forEach((node) => calls.set(node, call));
        registry.listener?.onAspectsAdded(chosen.map(entryOfNode));
    };
    const call: ICover = {
        options,
        add: (things) => {
            const among = things.filter((thing) => thing instanceof Node);
            const found = among.length < things.length ? assetsIn(scene, []) : [];
            cover(
                among,
                select(
                    among,
                    found.filter((each) => things.includes(each.target)),
                ),
            );
        },
    };

    const first = select(nodes, assetsIn(target, nodes));
    if (state && target === scene) {
        // A game that starts over on its scene brings new managers, which take the place of the old ones.
        world.formerStates.splice(0).forEach((former) => former.stop());
    }
    // First, so that the instances in it are its own, and not those of the metadata that leads to them.
    const gameState =
        state &&
        new ContentState(
            { state, skip, clocks, group, changesOnly },
            target === scene ? null : (nodes[0] ?? null),
            scene,
        );

    cover(nodes, first);
    if (target === scene) {
        calls.set(scene, call);
        world.noteControls();
        void (gameState && world.states.push(gameState));
        const batch = currentBatch();
        call.close = () => {
            const { state: game } = registry.listener!;
            const late = new LateContent(scene, game.world, new Set()).nodes().filter((node) => !contentOwnerOf(node));
            const isShared = ({ host }: IFoundAsset): boolean => !contentOwnerOf(host);
            const hosts = late.length > 0 || hasNewAssets(scene) ? nodesIn(scene) : undefined;
            const found = hosts
                ? assetsIn(scene, hosts).filter((each) => !assets.has(each.target) && isShared(each))
                : [];
            const chosen = select(late, found);
            gameState?.noteBuilt();
            game.owners.assign();
            cover(late, chosen);
            // Namesakes are numbered only if they came together.
            registry.unassigned.forEach((arrival) => Object.assign(arrival, { batch }));
        };
        void (registry.isClosed || world.open.push(call));
        world.setUp.begin();
    }

    return disposeOnce(() => {
        call.options = undefined;
        gameState?.stop();
        for (const asset of added.filter((each) => assets.get(each.target) === each)) {
            asset.stop();
            assets.delete(asset.target);
        }
        for (const node of newNodes.filter((each) => !each.isDisposed() && entries.has(each))) {
            const entry = entries.get(node)!;
            entry.aspects?.metadata?.leave();
            entry.aspects = undefined;
            entry.settle();
            if (entry.options.isImplicit) {
                node.removeBehavior(SaveBehavior.Get(node)!);
            }
        }
    });
}

function hasNewAssets(scene: Scene): boolean {
    const { materials, multiMaterials, animationGroups, particleSystems } = scene;
    const isSeen = (asset: Thing): boolean =>
        assets.has(asset) || filtered.has(asset) || asset.name === "default material";
    const lists = [materials, multiMaterials, animationGroups, particleSystems, spriteManagersOf(scene)];
    return !lists.every((list) => list.every(isSeen));
}

/** Whether an asset needs an entry: it has none, or turns out to be shared, or is in use again after its content went. */
function isNew({ target, host }: IFoundAsset): boolean {
    const known = assets.get(target);
    return !known || (known.isSaved ? known.isBorrowedBy(host) : host !== null && !known.isDisposed());
}

function addAsset(found: IFoundAsset, options: EntryOptions, scene: Scene): Asset {
    const asset = new Asset(found, options, scene);
    if (!asset.entry.aspects) {
        const aspects = new Aspects(found.target, aspectsOfAsset(found), (target) => assets.get(target)!.entry);
        asset.entry.aspects = aspects;
        aspects.noteBuilt(undefined);
    }
    return asset;
}

function addNode(node: Node, options: EntryOptions, metadataOptions: IStateOptions): void {
    if (!SaveBehavior.Get(node)) {
        const own = ownFieldsOf(node, privateFieldsOf);
        const field = own && { get: () => own, set: (value: unknown) => value === own || Object.assign(own, value) };
        const all: object = field ? { ...options, ...metadataOptions, field } : options;
        node.addBehavior(new SaveBehavior(all as EntryOptions), true);
    }
    const aspects = new Aspects(node, aspectsOfNode(node), entryOfNode, metadataOptions);
    const [entry, context] = [entryOfNode(node), registryOf(node.getScene()).listener?.context];
    entry.aspects = aspects;
    aspects.noteBuilt(context?.types);
    if (entry.owner && context) {
        entry.join(context);
        entry.settle();
    }
}

function entryOfNode(node: Node): Entry {
    return entries.get(node)!;
}
