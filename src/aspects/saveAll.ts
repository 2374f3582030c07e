import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { Node } from "@babylonjs/core/node.js";
import { type IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkCallback } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import { disposeOnce } from "../common/listen.js";
import { registryOf } from "../state/builds.js";
import { isContent } from "../state/content.js";
import { entries, type Entry, type EntryOptions } from "../state/entry.js";
import { listNames } from "../state/metadata.js";
import { contentOwnerOf } from "../state/owner.js";
import { groupPart } from "../state/parts.js";
import type { References } from "../state/references.js";
import { SaveBehavior } from "../state/saveBehavior.js";
import { checkSavedValues, type IStateOptions } from "../values/savedValues.js";
import { Aspects } from "./aspects.js";
import { Asset, assets, type IFoundAsset } from "./asset.js";
import { ContentState } from "./contentState.js";
import { looks } from "./heldLooks.js";
import { aspectsOfAsset, aspectsOfNode } from "./kinds.js";
import { assetsIn, nodesIn, sceneOf } from "./things.js";

/** What `SaveAll` covers, and how it is saved. */
export interface ISaveAllOptions extends IStateOptions {
    /** The game's own objects, such as `{ towers, waves, stats }`, saved as one `state` with this content. Default: none. */
    state?: object;
    /** Asked once for each node, material, animation group and particle system. Default: all are saved. */
    filter?(thing: object): boolean;
    /** The part that they are saved in, as for a `SaveBehavior`. Default: none. */
    group?: string;
    /** Stores only what differs from the state at the call. Default: as their map, grid or `saves.changesOnly` says. */
    changesOnly?: boolean;
}

/** The call that has last seen each scene and each node, for naming what came later. */
const calls = new WeakMap<Scene | Node, { options?: ISaveAllOptions }>();
/** What a filter has left out. */
const filtered = new WeakSet<object>();

/**
 * Saves whatever changes in `target`, with no marking, until the result is disposed. It covers what is there at the
 * call: nodes (place, parent, enabled, disposed, visibility, which material, morph weights, thin instances,
 * `metadata`), lights, materials' colours and alpha, animation groups (playing, frame, speed, loop, weight) and whether
 * particle systems run.
 *
 * Call it once content has loaded, and in a builder or loader on what that returns; `validate()` names what came
 * later. Metadata that cannot be saved is skipped with an issue. Pawns' places and players' views stay the players'.
 * A node that has a `SaveBehavior` keeps it with its settings, and gains the rest.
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
    const passes = (thing: object): boolean => !filter || filter(thing) || !filtered.add(thing);
    // The game's filter may throw, so it runs before anything changes.
    const newNodes = nodes.filter((node) => !entries.get(node)?.aspects && passes(node));
    const newAssets = assetsIn(target, nodes).filter((found) => isNew(found) && passes(found.target));

    const entryOptions: EntryOptions = { group, changesOnly, isImplicit: true };
    const registry = registryOf(scene);
    // First, so that the instances in it are its own, and not those of the metadata that leads to them.
    const gameState =
        state &&
        new ContentState(
            { state, skip, clocks, group, changesOnly },
            target === scene ? null : (nodes[0] ?? null),
            scene,
        );
    const added = newAssets.map((found) => addAsset(found, entryOptions, scene));
    newNodes.forEach((node) => addNode(node, entryOptions, { skip, clocks }));
    registry.looks = looks;
    const call: { options?: ISaveAllOptions } = { options };
    [...nodes, ...(target === scene ? [scene] : [])].forEach((each) => calls.set(each, call));
    registry.findUnsaved = (references) => findLater(scene, references);
    registry.listener?.onAspectsAdded(newNodes.map((node) => entries.get(node)!));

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
            if (entry.options.isImplicit) {
                node.removeBehavior(SaveBehavior.Get(node)!);
            }
        }
    });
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
        node.addBehavior(new SaveBehavior(options), true);
    }
    const aspects = new Aspects(node, aspectsOfNode(node), entryOfNode, metadataOptions);
    const [entry, context] = [entryOfNode(node), registryOf(node.getScene()).listener?.context];
    entry.aspects = aspects;
    aspects.noteBuilt(context?.types);
    if (entry.owner && context) {
        entry.join(context);
    }
}

function entryOfNode(node: Node): Entry {
    return entries.get(node)!;
}

/** The issue about what has come into a covered scene or tree since the call, and is not saved. */
function findLater(scene: Scene, { state }: References): IIssue[] {
    const isWanted = (thing: object, host: Nullable<Node>): boolean => {
        let above = host;
        while (above && !calls.get(above)?.options) {
            above = above.parent;
        }
        const { options } = calls.get(above ?? scene) ?? {};
        // A spawn is made again by its prefab, which says itself what of it is saved.
        const isInSpawn =
            contentOwnerOf(host)?.metadata.kind === "spawn" && contentOwnerOf(above) !== contentOwnerOf(host);
        return !!options && !isInSpawn && !filtered.has(thing) && (!options.filter || options.filter(thing));
    };
    const nodes = nodesIn(scene);
    const names = [
        ...nodes.filter((node) => !entries.has(node) && !state.world.isPlayersNode(node) && isWanted(node, node)),
        ...assetsIn(scene, nodes).flatMap(({ target, host }) =>
            !assets.has(target) && isWanted(target, host) ? target : [],
        ),
    ].map(({ name }) => name);
    const advice = "Call SaveAll on what each session builds, spawn what play makes, or leave it out with a filter.";
    const message = `${listNames(names)} came after SaveAll was called, so saves leave it out. ${advice}`;
    return names.length > 0 ? [{ code: "unsavedObject", message }] : [];
}
