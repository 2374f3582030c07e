// Under `SaveAll`, each thing in a scene is saved, made again by `create` or a prefab, left out by `filter`, or named.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { Observer } from "@babylonjs/core/Misc/observable.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue, Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { Failure } from "../common/result.js";
import type { Pawn } from "../common/types.js";
import { unlist } from "../motion/unlisted.js";
import { type IClosedWorld, registryOf } from "../state/builds.js";
import type { Capture } from "../state/capture.js";
import { defaultId, entries, type Entry } from "../state/entry.js";
import type { GameState } from "../state/gameState.js";
import { has, type Parts } from "../state/parts.js";
import type { References } from "../state/references.js";
import { createdThings, isUnused } from "../values/createdAssets.js";
import { stemOf } from "../values/standIns.js";
import { animatedTargets } from "./animations.js";
import { assets } from "./asset.js";
import type { ContentState } from "./contentState.js";
import { DisposedContent, rejoin, type Thing } from "./disposedContent.js";
import { HeldGui } from "./gui.js";
import { HeldAspects } from "./heldAspects.js";
import { callAbove, calls, filtered, type ICall, LateContent, lateIssue } from "./lateContent.js";
import { LooseControls } from "./looseControls.js";
import { watchPagePause } from "./pagePause.js";
import { emittingSystems } from "./particles.js";
import { callbackIssues, noteTransition, takeAsBuilt, watchCallbacks } from "./playCallbacks.js";
import { SetUp } from "./setUp.js";
import { playingGroups } from "./playback.js";
import { nameLateSprites } from "./sprites.js";
import { spriteManagersOf } from "./things.js";
import { prepareWhole } from "./vertices.js";

/** A game with fewer meshes than this may well lose them all in play. */
const MinMeshesOfLevel = 3;

/** A call of `SaveAll`, as far as it can cover more later. */
export interface ICover extends ICall {
    /** Covers these nodes and assets too. */
    add(things: readonly Thing[]): void;
    /** For a whole scene: covers what has come since the call, and notes its `state` as built. */
    close?(): void;
}

/** What `SaveAll` does for one scene as the game saves, loads and starts. */
export class ClosedWorld implements IClosedWorld {
    public readonly disposed: DisposedContent;
    public readonly setUp: SetUp;
    /** The calls that are waiting for the game's first load or start. */
    public readonly open: ICover[] = [];
    /** The `state` of each call on the whole scene: those of this game, and those that a disposed game has left. */
    public readonly states: ContentState[] = [];
    public readonly formerStates: ContentState[] = [];
    private readonly _logged = new Set<string>();
    /** The nodes that instances with a `create` are known to hold, or to have held. */
    private readonly _held = new WeakSet<object>();
    private readonly _gui = new HeldGui();
    private _controls: LooseControls | undefined;
    private readonly _forgetPause: () => void;
    /** What has a higher `uniqueId` came after the game's first load or start. */
    private _playSince: number | undefined;

    /** The one of a scene, which this makes if need be. */
    public static Of(scene: Scene): ClosedWorld {
        return (registryOf(scene).closedWorld ??= new ClosedWorld(scene)) as ClosedWorld;
    }

    private constructor(private readonly _scene: Scene) {
        this.disposed = new DisposedContent(_scene);
        this.setUp = new SetUp(_scene);
        watchCallbacks(_scene);
        this._forgetPause = watchPagePause(_scene, [emittingSystems, playingGroups, animatedTargets]);
        // An instance may come to hold it. Babylon announces it in a later task, by which time a builder has filled it.
        _scene.onNewGeometryAddedObservable.add((geometry) => {
            const { isClosed, listener } = registryOf(_scene);
            const isFilled =
                !geometry.isDisposed() && geometry.getTotalIndices() > 0 && geometry.isVerticesDataPresent("position");
            void (isClosed && listener?.context.types.hasFactories && isFilled && prepareWhole(geometry));
        });
    }

    /** Takes the scene's GUI as it is now for the one that the game was built with. */
    public noteControls(): void {
        this._controls = new LooseControls(this._scene);
    }

    public beforeTransition(state: GameState, report: Report): void {
        const { isClosed } = registryOf(this._scene);
        noteTransition(this._scene, false);
        const closing = isClosed ? [] : this.open;
        if (!isClosed) {
            this.noteControls();
            takeAsBuilt(this._scene);
            state.owners.assign();
            state.owners.game.entries.forEach(({ aspects }) => aspects?.holdSetUp());
        }
        guard("SaveAll's filter", () => this._adoptRebuilt(state), report);
        if (closing.length > 0) {
            this.disposed.markEarly();
            closing.forEach((call) => guard("SaveAll's filter", () => call.options && call.close!(), report));
        }
        this.open.length = 0;
        this._listFields(state);
        this.setUp.end();
    }

    public beforeCapture(state: GameState, report: Report, mode?: "strict" | "lenient"): void {
        void (mode === "strict" && this.setUp.onSave());
        this._listFields(state);
        guard("SaveAll's filter", () => this._adoptRebuilt(state), report);
    }

    public nameUnsaved({ references, values }: Capture): void {
        const { state, report } = references;
        for (const manager of spriteManagersOf(this._scene)) {
            const entry = assets.get(manager)?.entry;
            void (entry && nameLateSprites(manager, values.heldNodes, { entry, references }));
        }
        const late = new LateContent(this._scene, state.world, values.heldNodes);
        values.heldNodes.forEach((thing) => this._held.add(thing));
        const things = guard(
            "SaveAll's filter",
            () => [...late.nodes(state.owners.table.entries.nodes), ...late.assets()],
            report,
        );
        if (things?.length) {
            report(lateIssue(things, this._logged));
        }
        this._nameLoose("which no save holds", "which no save holds", report);
    }

    public isTornDown(state: GameState): boolean {
        const isLevel = (mesh: AbstractMesh): boolean =>
            (entries.has(mesh) || this._held.has(mesh)) &&
            mesh.isVisible &&
            !mesh.infiniteDistance &&
            mesh.getTotalVertices() > 0 &&
            mesh.isEnabled() &&
            !state.world.isPlayersNode(mesh);
        return (
            !this._scene.meshes.some(isLevel) &&
            [...this.disposed.kept.keys()].filter(({ node }) => node && "isPickable" in node).length >= MinMeshesOfLevel
        );
    }

    public refuseIfTornDown(state: GameState, report: Report): void {
        // The next level may have been built again, or be held by an instance with a `create`.
        const findNext = (): void => {
            this.beforeCapture(state, report);
            void (state.settings.types.hasFactories && this.noteHeld(state));
        };
        if (this.isTornDown(state) && (findNext(), this.isTornDown(state))) {
            const message = "The game has disposed of all that it built to be seen, so no autosave records that.";
            report({ code: "skippedSave", message });
            throw new Failure("notInProgress", message);
        }
    }

    public revive(state: GameState, parts: Parts, report: Report): void {
        this._forgetPause();
        for (const { fields, entry, observers } of this.states) {
            observers?.beforeRestore();
            if (fields && has(parts, entry.group ?? "world")) {
                fields.ids.takeIds(state.pending.get(state.owners.game.key, fields.saver.entry.id)?.value);
            }
        }
        this.disposed.revive(state, parts, report);
    }

    public afterRestore(state: GameState, parts: Parts, report: Report): void {
        this.states.forEach(({ observers }) => observers?.afterRestore());
        noteTransition(this._scene, true);
        const since = this._playSince;
        this._playSince ??= this._scene.getUniqueId();
        if (parts === null) {
            // An async `create` has yet to return the instance that holds its controls.
            const ofControls = state.callbacks.unfinished > 0 ? undefined : "which this load has left as it was";
            this._nameLoose("which this load has left running", ofControls, report);
        }
        void (state.callbacks.unfinished > 0 || this._gui.sweep(this._scene, since ?? Infinity, report));
        if (since === undefined || parts !== null) {
            return;
        }
        const isPlays = (thing: Thing): boolean => (thing as Node).uniqueId > since && !createdThings.has(thing);
        // Games seldom dispose of a mesh's material with it. The first of each name stays, for `getMaterialByName`.
        const names = new Set<string>();
        for (const material of state.settings.types.hasFactories ? [...this._scene.materials] : []) {
            const isSecond = names.size === names.add(material.name).size;
            const isUnsaved = isSecond && isPlays(material) && !assets.has(material) && !filtered.has(material);
            void (isUnsaved && isUnused(material) && unlist(material, this._scene));
        }
        if (state.callbacks.unfinished > 0) {
            // An async `create` has yet to replace what the old instances had.
            return;
        }
        const late = new LateContent(this._scene, state.world, createdThings);
        const find = (): Thing[] => [...late.nodes(state.owners.table.entries.nodes), ...late.particleSystems()];
        const things = guard("SaveAll's filter", find, report)?.filter(isPlays);
        if (things?.length) {
            report(lateIssue(things, this._logged, "this load has left it in the scene"));
        }
    }

    public replaceNodes(heirs: ReadonlyMap<Node, Node>, state: GameState): void {
        const pairs = new Map<Entry, Node>();
        const gone = [...this.disposed.kept.keys()];
        const pair = (heir: Node, old: Node): void => {
            const entry = entries.get(old);
            if (!entry?.options.isImplicit || entries.has(heir) || pairs.has(entry)) {
                return;
            }
            pairs.set(entry, heir);
            const children = heir.getChildren();
            const lost = children.length > 0 ? gone.filter(({ initialParent }) => initialParent === old) : [];
            const former = [...old.getChildren(), ...lost.map(({ node }) => node!)].sort(
                (a, b) => a.uniqueId - b.uniqueId,
            );
            const isAsMany = former.length === children.length;
            for (const child of former) {
                // Children whose names are new each time go by the order in which they are made.
                const index = Math.max(
                    children.findIndex(({ name }) => name === child.name),
                    isAsMany ? 0 : -1,
                );
                void (index >= 0 && pair(children.splice(index, 1)[0], child));
            }
        };
        heirs.forEach(pair);
        const byId = new Map(Array.from(pairs, ([{ id }, heir]) => [id, heir]));
        this.states.forEach(({ fields }) => fields?.ids.noteRemade(byId));
        // The restore has brought back those that its save has.
        const staysDisposed = [...pairs].filter(([{ node }]) => node!.isDisposed());
        const references = state.references();
        const dispose = (node: Node): void =>
            references.disposeQuietly(`"${node.name}"`, () => node.isDisposed() || node.dispose());
        const materials = [...pairs].flatMap(([{ node }, heir]) =>
            remadeMaterialOf(node as AbstractMesh, heir as AbstractMesh),
        );
        pairs.forEach((_, { node }) => dispose(node!));
        // Materials first, since a mesh notes which one it has.
        for (const [old, heir] of materials) {
            const { entry } = assets.get(old)!;
            void (assets.has(heir) || (isUnused(old) && old.dispose()));
            void (!assets.has(heir) && this.disposed.kept.has(entry) && this._replace(entry, heir, state));
        }
        pairs.forEach((heir, old) => this.disposed.kept.has(old) && this._replace(old, heir, state));
        staysDisposed.forEach(([, heir]) => dispose(heir));
    }

    /** Whether a save has found a node or an asset in an instance with a `create`. */
    public isHeld(thing: object): boolean {
        return this._held.has(thing);
    }

    /** Finds the nodes that instances hold. Returns false if a value cannot be saved, since some are then unknown. */
    public noteHeld(state: GameState): boolean {
        const capture = state.beginCapture("strict", () => undefined);
        const holders = state.owners.allEntries().filter((each) => each.values.hasValues || each.aspects?.metadata);
        try {
            holders.forEach((entry) => capture.record(entry));
        } catch {
            return false;
        }
        capture.values.heldNodes.forEach((node) => this._held.add(node));
        return true;
    }

    public saves(asset: object): boolean {
        return assets.get(asset)?.isSaved === true;
    }

    public heldAspects(references: References): HeldAspects {
        return new HeldAspects(this._scene, references, this._gui);
    }

    public disposedNode(id: string): Nullable<Pawn> | undefined {
        return this.disposed.find(id)?.node;
    }

    public dispose(): void {
        registryOf(this._scene).isClosed = false;
        this._playSince = this._controls = undefined;
        this.formerStates.push(...this.states.splice(0));
        [...this.disposed.kept.keys()].forEach((entry) => this.disposed.release(entry));
    }

    /** Names timers and observers, and GUI controls, each with what becomes of them. */
    private _nameLoose(ofCallbacks: string, ofControls: string | undefined, report: Report): void {
        // A save names the observers in a built instance's fields as values.
        const isHeld = (thing: object): boolean =>
            this._held.has(thing) ||
            (thing instanceof Observer && this.states.some(({ observers }) => observers?.has(thing)));
        const find = (): (IIssue | undefined)[] => [
            ...callbackIssues(this._scene, isHeld, this._logged, ofCallbacks),
            ofControls ? this._controls?.issue(this._logged, ofControls) : undefined,
        ];
        guard("SaveAll's filter", find, report)?.forEach((issue) => issue && report(issue));
    }

    private _listFields(state: GameState): void {
        this.states.forEach((each) => each.listFields(state, (id) => this.disposed.find(id)));
    }

    /** Gives what the game has built again the place of the disposed thing of its name, class and size. */
    private _adoptRebuilt(state: GameState): void {
        if (this.disposed.kept.size === 0) {
            return;
        }
        const vacant = new Map<string, Entry[]>();
        for (const [entry, { thing }] of this.disposed.kept) {
            if (!state.owners.game.disposed.has(entry.id)) {
                // The game has given the new one a `SaveBehavior`, or called `SaveAll` on it.
                this.disposed.release(entry);
            } else if (entry.options.isImplicit) {
                const key = makeOf(thing, entry.name);
                void (vacant.get(key)?.push(entry) ?? vacant.set(key, [entry]));
            }
        }
        const late = new LateContent(this._scene, state.world, this._held);
        const find = (): Thing[] => [...late.nodes(), ...late.assets()].filter((thing) => vacant.has(makeOf(thing)));
        let found = find();
        if (found.length > 0 && state.settings.types.hasFactories) {
            found = this.noteHeld(state) ? find() : [];
        }
        vacant.forEach((list) => list.sort((a, b) => b.order - a.order));
        // Assets first, since a mesh notes which material it has.
        for (const thing of found.sort((a, b) => Number(a instanceof Node) - Number(b instanceof Node))) {
            const old = vacant.get(makeOf(thing))!.pop();
            void (old && this._replace(old, thing, state));
        }
        for (const [old, heir] of this.states.flatMap(({ fields }) => fields?.ids.respawned() ?? [])) {
            this._adoptTree(old, heir, state);
        }
    }

    /** Gives a tree the place of a disposed one, if it is made alike but for the numbers in its names. */
    private _adoptTree(old: Node, heir: Node, state: GameState): void {
        const isPart = (node: Nullable<Node> | undefined): boolean =>
            !!node && (node === old || isPart(entries.get(node)?.initialParent));
        const former = [...this.disposed.kept.keys()].flatMap(({ node }) => (isPart(node) ? node! : []));
        const trees = [former, [heir, ...heir.getDescendants()]].map((all) =>
            all.sort((a, b) => a.uniqueId - b.uniqueId),
        );
        const [before, now] = trees.map((all) => all.map((node) => makeOf(node, stemOf(node.name))).join());
        if (before === now && !trees[1].some((node) => entries.has(node) || this._held.has(node))) {
            trees[0].forEach((node, at) => this._replace(entries.get(node)!, trees[1][at], state));
        }
    }

    private _replace(old: Entry, thing: Thing, state: GameState): void {
        const { owners } = state;
        const registry = registryOf(this._scene);
        const own = calls.get(old.node ?? old.asset!.host ?? this._scene);
        const call = (own?.options ? own : callAbove(null, this._scene)) as ICover | undefined;
        call?.add([thing]);
        const entry = thing instanceof Node ? entries.get(thing) : assets.get(thing)?.entry;
        if (entry && registry.unassigned.delete(entry)) {
            // The next session builds the old one, so that is what play is compared with.
            const { id, name, initial, initialParent } = old;
            const parent = initialParent?.isDisposed() ? entry.initialParent : initialParent;
            Object.assign(entry, { id, name, initial, initialParent: parent });
            rejoin(entry, state);
            owners.game.namesakes?.groups
                .get(name)
                ?.forEach((each) => each.id === id && Object.assign(each, { entry }));
            // A restore that has given the old one a saved record passes that on itself, and then does the same.
            if (old.node && !(typeof old.restoring === "object" && old.restoring.record.id)) {
                old.formerRef = state.references().savedRefOf(thing as Node);
            }
            this.disposed.release(old);
        }
    }
}

/** A node's saved material, and the one of its name that a `create` has made for the node's heir. */
function remadeMaterialOf({ material: old }: AbstractMesh, { material }: AbstractMesh): [Material, Material][] {
    const isRemade =
        old && material && assets.has(old) && createdThings.has(material) && stemOf(old.name) === stemOf(material.name);
    return isRemade ? [[old, material]] : [];
}

/** What a rebuilt thing has in common with the one before it. `path` is a node's path of ids when it was built. */
function makeOf(thing: Thing, path?: string): string {
    const name = thing instanceof Node ? (path ?? defaultId(thing)) : thing.name;
    return `${thing.getClassName()} ${(thing as AbstractMesh).getTotalVertices?.()} ${name}`;
}
