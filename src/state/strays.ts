// What a builder or a loader makes outside what it returns goes with that, as do its fixtures and a prefab's.
//
// A game may keep such a thing from the first call for later ones, and nothing says so. So a fixture, and a node that may
// be a template or serve the whole scene, is disposed only once its maker has made another like it. Until then a map's
// fixture, unless it is an effect layer, is off its scene's list, and comes back if it is used, or if its builder runs and
// makes no other.
import type { Layer } from "@babylonjs/core/Layers/layer.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { bodyOf, isCamera } from "../motion/kinds.js";
import { createdThings } from "../values/createdAssets.js";
import { usedIn } from "./assetUsage.js";
import { type IBuild, registryOf } from "./builds.js";
import { dependentsOf, newerNodesIn } from "./content.js";
import { isKnown } from "./doubts.js";
import { birthOf, type Fixture, fixturesOf, textureOf, unlistFixture } from "./fixtures.js";
import type { GameState } from "./gameState.js";
import { describeOwner, listNames } from "./metadata.js";
import { contentOwnerOf, type Owner } from "./owner.js";

/** The key of the map that a build is for, also if its content is discarded. */
export const mapKeys = new WeakMap<IBuild, string>();

/** No game keeps more unused templates than this that one grid's loader has made alike. */
const MaxAlike = 32;

/** One such thing. */
interface IStray<Thing> {
    readonly thing: Thing;
    readonly owner: Owner;
    readonly build: Pick<IBuild, "scene" | "firstUniqueId">;
    readonly mapKey: string | undefined;
    /** Its maker, with what another like it would have too. */
    readonly make: string;
    readonly mayBeKept?: boolean;
    /** The same as `make`, but equal for all cells of a grid. */
    readonly kind?: string;
    /** The sprites that a manager was built with. */
    readonly sprites?: ReadonlySet<unknown>;
    /** While it is off its scene's list. */
    relist?(): void;
}

/** The stray nodes and the fixtures of content, from when that is adopted until they are disposed. */
export class Strays {
    private readonly _nodesOf = new WeakMap<Owner, IStray<Node>[]>();
    private readonly _fixturesOf = new WeakMap<Owner, IStray<Fixture>[]>();
    private readonly _claimed = new WeakSet<object>();
    /** For each `make` of a fixture or a template: whether there has been a second. */
    private readonly _isRemade = new Map<string, boolean>();
    /** Those whose content has gone, for the next sweep; and those that a sweep has left. */
    private readonly _goneNodes: IStray<Node>[] = [];
    private readonly _templates = new Set<IStray<Node>>();
    private readonly _fixtures = new Set<IStray<Fixture>>();
    /** By the key of each map that has been built once: the names of its stray nodes that went with it. */
    private readonly _firstGone = new Map<string, string[] | undefined>();

    public constructor(private readonly _state: GameState) {}

    /** Notes what a build has made beside its content. Returns the stray nodes, with their descendants, and the fixtures with their textures. */
    public adopt(owner: Owner, maker: string, build: IBuild): [Node[], object[]] {
        const { scene, spans, traced, firstUniqueId } = build;
        const isMade = (thing: object, birth: number): boolean =>
            !this._claimed.has(thing) &&
            (traced.includes(thing) || spans.some(([from, to]) => from < birth && birth < to));
        const mapKey = mapKeys.get(build);
        const where = { owner, mapKey, build: { scene, firstUniqueId } };
        const made = fixturesOf(scene).filter((each) => isMade(each, birthOf(each)));
        if (made.length > 0) {
            const fixtures = made.map((thing) => {
                const make = `${mapKey ?? maker}\n${thing.constructor.name} ${thing.name} ${textureOf(thing)?.name}`;
                return { ...where, thing, make, sprites: "sprites" in thing ? new Set(thing.sprites) : undefined };
            });
            this._note(this._fixturesOf, owner, fixtures, fixtures);
        }
        // A prefab's nodes outside its root are part of its spawn.
        const tops = (owner.metadata.kind === "spawn" ? [] : newerTopsOf(build)).filter(
            (node) => isMade(node, node.uniqueId) && this._isFree(node, build),
        );
        if (tops.length > 0) {
            const nodes = tops.map((thing) => {
                const parts = treeOf(thing).map(
                    (each) => `${each.name} ${(each as AbstractMesh).getTotalVertices?.()}`,
                );
                const mayBeKept = isHidden(thing) || isSource(thing) || treeOf(thing).some(isSceneWide);
                return {
                    ...where,
                    thing,
                    make: `${mapKey ?? (owner.key || firstUniqueId)}\n${parts.join()}`,
                    kind: `${maker}\n${parts.join()}`,
                    mayBeKept,
                };
            });
            const templates = nodes.filter(({ mayBeKept }) => mayBeKept);
            this._note(this._nodesOf, owner, nodes, templates);
        }
        void (mapKey === owner.key && this._nameUnmade(owner, tops));
        for (const stray of this._fixtures) {
            if (stray.relist && !this._isRemade.get(stray.make) && (stray.mapKey ?? stray.owner.key) === owner.key) {
                stray.relist();
                this._fixtures.delete(stray);
            }
        }
        void (made.length + tops.length > 0 && this._disposeRemade());
        return [tops.flatMap(treeOf), made.flatMap((each) => [each, textureOf(each) ?? each])];
    }

    /** The owner's content is going. */
    public release(owner: Owner): void {
        for (const stray of this._nodesOf.get(owner)?.splice(0) ?? []) {
            this._goneNodes.push({ ...stray, mayBeKept: stray.mayBeKept! || isSource(stray.thing) });
        }
        for (const stray of this._fixturesOf.get(owner)?.splice(0) ?? []) {
            this._fixtures.add(stray);
        }
    }

    /** Takes the strays of the content that has gone out of the scene. */
    public sweep(): void {
        if (this._goneNodes.length + this._templates.size + this._fixtures.size === 0) {
            return;
        }
        const gone = this._unheld(this._goneNodes.splice(0).filter(({ thing, build }) => this._isFree(thing, build)));
        gone.forEach((stray) => stray.mayBeKept && this._templates.add(stray));
        gone.forEach(({ thing, owner, mayBeKept }) => mayBeKept || this._firstGone.get(owner.key)?.push(thing.name));
        this._dispose(gone.flatMap(({ thing, mayBeKept }) => (mayBeKept ? [] : thing)));
        this._disposeRemade();
        for (const stray of this._fixtures) {
            if (!stray.relist && this._isOutOfUse(stray)) {
                stray.relist = unlistFixture(stray.thing, stray.build.scene, () => this._fixtures.delete(stray));
            }
        }
        const seen = gone.filter(({ thing }) => !thing.isDisposed() && !isHidden(thing) && !isSource(thing));
        if (seen.length > 0) {
            const names = listNames(seen.map(({ thing }) => thing.name));
            const cause = `${names} has outlasted ${describeOwner(seen[0].owner.metadata)}, since other content may need it`;
            const advice = "Put it under the root, or make it outside the builder, or hide it if it is a template.";
            this._state.report({ code: "unsavedObject", message: `${cause}. ${advice}` });
        }
    }

    /** A builder that makes a node only in its first call has lost it. `tops` are its stray nodes of this call. */
    private _nameUnmade({ key, metadata }: Owner, tops: readonly Node[]): void {
        const made = new Set(tops.map(({ name }) => name));
        const lost = this._firstGone.get(key)?.filter((name) => !made.has(name));
        this._firstGone.set(key, this._firstGone.has(key) ? undefined : []);
        if (lost?.length) {
            const cause = `${listNames(lost)} went with ${describeOwner(metadata)}, whose builder has not made it again`;
            this._state.report({
                code: "unsavedObject",
                message: `${cause}. If it should last, make it outside the builder.`,
            });
        }
    }

    /** `kept` are those of the `strays` that the game may keep. */
    private _note<T extends object>(
        all: WeakMap<Owner, IStray<T>[]>,
        owner: Owner,
        strays: readonly IStray<T>[],
        kept: readonly IStray<T>[],
    ): void {
        strays.forEach(({ thing }) => this._claimed.add(thing));
        new Set(kept.map(({ make }) => make)).forEach((make) => this._isRemade.set(make, this._isRemade.has(make)));
        all.set(owner, [...(all.get(owner) ?? []), ...strays]);
    }

    private _disposeRemade(): void {
        const counts = new Map<string | undefined, number>();
        for (const stray of [...this._templates].reverse()) {
            const newer = counts.get(stray.kind) ?? 0;
            const isDue = (this._isRemade.get(stray.make) || newer >= MaxAlike) && !isSource(stray.thing);
            counts.set(stray.kind, newer + 1);
            if (!this._isFree(stray.thing, stray.build) || isDue) {
                this._templates.delete(stray);
                void (this._isFree(stray.thing, stray.build) && this._dispose([stray.thing]));
            }
        }
        for (const stray of this._fixtures) {
            const { thing, build, make, relist } = stray;
            const isThere = !build.scene.isDisposed && (!!relist || fixturesOf(build.scene).includes(thing));
            if (!isThere || (!relist && this._isNeeded(thing, build.scene))) {
                this._fixtures.delete(stray);
            } else if (this._isRemade.get(make)) {
                this._fixtures.delete(stray);
                relist?.();
                // A layer disposes of its texture.
                void (
                    "isBackground" in thing &&
                    birthOf(thing) < build.firstUniqueId &&
                    ((thing as Layer).texture = null)
                );
                void (this._isNeeded(thing, build.scene) || this._dispose([thing]));
            }
        }
    }

    /** Whether a fixture is a left map's, or has only the sprites of an unloaded cell. Other cells and spawns may share the rest. */
    private _isOutOfUse({ thing, owner, mapKey, sprites }: IStray<Fixture>): boolean {
        const isCells =
            owner.metadata.kind === "cell" && "sprites" in thing && thing.sprites.every((each) => sprites!.has(each));
        // An effect layer, such as a glow, serves every map's meshes.
        const isOfMap = !!mapKey && !("getEffectName" in thing);
        return (isCells || isOfMap) && !this._state.owners.get(mapKey ?? owner.key);
    }

    /** Whether a mesh reflects a probe, or the game saves a sprite manager as its own. */
    private _isNeeded(fixture: Fixture, scene: Scene): boolean {
        return "cubeTexture" in fixture
            ? usedIn(scene, () => false).has(fixture.cubeTexture) || scene.environmentTexture === fixture.cubeTexture
            : "sprites" in fixture && !!registryOf(scene).closedWorld?.saves(fixture);
    }

    /** Whether a tree hangs on no content, pawn, camera or newer node, and nothing in it is content, saved, a player's or a camera. */
    private _isFree(top: Node, { firstUniqueId }: IStray<Node>["build"]): boolean {
        const isOthers = (node: Node): boolean =>
            isKnown(node, this._state) || isCamera(node) || createdThings.has(node);
        const isCarried = (node: Node | null): boolean =>
            !!node && (isCamera(node) || this._state.world.isPlayersNode(node) || isCarried(node.parent));
        const isTop =
            !top.parent || (top.parent.uniqueId < firstUniqueId && !contentOwnerOf(top) && !isCarried(top.parent));
        return !top.isDisposed() && isTop && !treeOf(top).some(isOthers);
    }

    /** Those that no instance with a `create` holds. Such an instance is the game's state, whoever made it. */
    private _unheld(strays: IStray<Node>[]): IStray<Node>[] {
        const { closedWorld } = registryOf(this._state.owners.homeScene);
        if (strays.length === 0 || !closedWorld || !this._state.settings.types.hasFactories) {
            return strays;
        }
        const isHeld = (node: Node): boolean => closedWorld.isHeld(node);
        return closedWorld.noteHeld(this._state) ? strays.filter(({ thing }) => !treeOf(thing).some(isHeld)) : [];
    }

    private _dispose(things: readonly (Node | Fixture)[]): void {
        void (things.length > 0 && this._state.owners.unloader.disposeUnloaded(things));
    }
}

/** Babylon changes the order of its lists as a node goes, so after a wait all root nodes are read. */
function newerTopsOf({ scene, firstUniqueId, waitedAt }: IBuild): Node[] {
    const roots = waitedAt ? scene.rootNodes.filter(({ uniqueId }) => uniqueId > firstUniqueId) : [];
    return [...new Set([...newerNodesIn(scene, firstUniqueId), ...roots])];
}

function treeOf(top: Node): Node[] {
    return [top, ...top.getDescendants()];
}

/** Whether a node is a sky, or a light without a place, which a first builder may make for all maps. */
function isSceneWide(node: Node): boolean {
    const isSun = ["HemisphericLight", "DirectionalLight"].includes(node.getClassName());
    return isSun || (node as AbstractMesh).infiniteDistance === true;
}

function isSource(top: Node): boolean {
    return treeOf(top).some((node) => dependentsOf(node).length > 0);
}

/** Whether a tree is disabled, or has meshes of which none is seen or has a body. */
function isHidden(top: Node): boolean {
    const meshes = treeOf(top).filter((node) => (node as AbstractMesh).getTotalVertices?.() > 0);
    const isFelt = (mesh: Node): boolean => mesh.isEnabled() && (mesh.isVisible || !!bodyOf(mesh));
    return !top.isEnabled() || (meshes.length > 0 && !meshes.some(isFelt));
}
