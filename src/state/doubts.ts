// What came while an async builder, loader or prefab waited may be its own or the game's. If `asyncOrigins.ts` has not shown which,
// and it has no owner when that content goes, it is named and left in the scene.
import type { Node } from "@babylonjs/core/node.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { listen } from "../common/listen.js";
import type { IIssue, Report } from "../common/issues.js";
import type { IRecord } from "../common/records.js";
import { isHelperNode } from "../motion/helperNodes.js";
import { isCamera } from "../motion/kinds.js";
import type { Shareable } from "../motion/unlisted.js";
import { createdThings } from "../values/createdAssets.js";
import { usage } from "./assetUsage.js";
import { AsyncOrigins } from "./asyncOrigins.js";
import { dependentsOf, newerAssetsIn, newerNodesIn } from "./content.js";
import { entries, type Entry } from "./entry.js";
import { birthOf, type Fixture, fixturesOf } from "./fixtures.js";
import type { GameState } from "./gameState.js";
import { type IMade, isScenes, type Leftovers } from "./leftovers.js";
import { extraOf, listNames, Origin } from "./metadata.js";
import { contentOwners } from "./owner.js";

/** Names what an async loader or prefab may have left behind, and what was saved of its nodes too early. */
export class Doubts {
    /** What has been named, and what was made in a frame: the code after an `await` never runs in one. */
    private readonly _settled = new WeakSet<object>();
    private readonly _listeners: IDisposable[];
    private readonly _origins = new WeakMap<Scene, AsyncOrigins>();
    /** During a frame that began while a build was under way: the `uniqueId` at its start. */
    private _frameStart = Infinity;

    public constructor(
        private readonly _state: GameState,
        private readonly _leftovers: Leftovers,
    ) {
        const { homeScene: scene, builds } = _state.owners;
        const engine = scene.getEngine();
        this._listeners = [
            listen(
                engine.onBeginFrameObservable,
                () => (this._frameStart = builds.isIdle ? Infinity : scene.getUniqueId()),
            ),
            listen(engine.onEndFrameObservable, () => {
                const first = this._frameStart;
                this._frameStart = Infinity;
                for (const each of first < Infinity ? engine.scenes : []) {
                    [
                        ...newerNodesIn(each, first),
                        ...newerAssetsIn(each, first),
                        ...fixturesOf(each).filter((it) => birthOf(it) > first),
                    ].forEach((it) => this._settled.add(it));
                }
            }),
        ];
    }

    public originsIn(scene: Scene): AsyncOrigins {
        const origins = this._origins.get(scene) ?? new AsyncOrigins(scene, () => this._frameStart < Infinity);
        this._origins.set(scene, origins);
        return origins;
    }

    /** These are known to be some content's. */
    public settle(things: readonly object[]): void {
        things.forEach((thing) => this._settled.add(thing));
    }

    /** This content has gone. */
    public name(gone: readonly IMade[]): void {
        const waited = gone.filter(({ wait }) => wait);
        const namesByMaker = new Map<string, Set<string>>();
        const isInUse = usage();
        for (const scene of new Set(waited.map((each) => each.scene))) {
            const first = waited.reduce((least, { wait }) => Math.min(least, wait![0]), Infinity);
            const isOpen = (thing: Node | Shareable): boolean =>
                thing.uniqueId > first && !this._settled.has(thing) && !createdThings.has(thing);
            const isUnowned = (asset: Shareable): boolean =>
                !this._leftovers.states.has(asset) && !isScenes(asset, scene) && !isInUse(asset, scene);
            for (const thing of [
                ...scene.rootNodes.filter((node) => isOpen(node) && !isCamera(node) && this._isLoose(node)),
                ...newerAssetsIn(scene, -1).filter((asset) => isOpen(asset) && asset.name && isUnowned(asset)),
                ...fixturesOf(scene).filter((each) => birthOf(each) > first && !this._settled.has(each)),
            ]) {
                const birth =
                    "uniqueId" in thing && !("mainTexture" in thing) ? thing.uniqueId! : birthOf(thing as Fixture);
                const { maker } = waited.find(({ wait }) => wait![0] < birth && birth < wait![1]) ?? {};
                if (maker) {
                    this._settled.add(thing);
                    namesByMaker.set(maker, (namesByMaker.get(maker) ?? new Set<string>()).add(thing.name!));
                }
            }
        }
        namesByMaker.forEach((names, maker) => {
            const who = maker
                .replace(/^map (.*)/s, 'the builder of "$1"')
                .replace(/^spawn (.*)/s, 'the prefab "$1"')
                .replace(/^cell (.*)/s, 'the loader of "$1"');
            const cause = `${listNames([...names])} came while ${who} waited, and has outlasted what that returned`;
            const advice = "If it is part of that, put it under the root, or dispose of it with the root.";
            this._state.report({ code: "unsavedObject", message: `${cause}. ${advice}` });
        });
    }

    /** For a save: names an entry whose value has changed while a loader may yet return it. */
    public nameUnreturned({ id, builds, values, restoring }: Entry, report: Report): void {
        if (
            !restoring &&
            builds?.some((build) => this._state.owners.builds.isWanted(build)) &&
            !values.isAsBuiltNow()
        ) {
            report(doubtfulChangeIssue(id));
        }
    }

    /** A node has turned out to be some content's. Names what play had done to it in a record that has it as the game's. */
    public nameLeftRecord(record: IRecord | undefined): void {
        if (record && hasDoubtfulChange(record)) {
            const cause = `"${record.id}" was changed and saved before its loader had returned it, so that save loses the change`;
            this._state.report({ code: "stateDropped", message: `${cause}. Keep it out of play until then.` });
        }
    }

    public dispose(): void {
        this._listeners.forEach((each) => each.dispose());
    }

    /** Whether nothing in a tree is content, saved, a player's, or the source of instances or clones. */
    private _isLoose(top: Node): boolean {
        return ![top, ...top.getDescendants()].some(
            (node) => isKnown(node, this._state) || dependentsOf(node).length > 0,
        );
    }
}

/** Whether a node is content, saved, Babylon's or a player's. */
export function isKnown(node: Node, { world }: GameState): boolean {
    return contentOwners.has(node) || entries.has(node) || isHelperNode(node) || world.isPlayersNode(node);
}

/** Whether a record has a changed value of a node that may have been a loading cell's. */
export function hasDoubtfulChange(record: IRecord): boolean {
    const { isDoubtful, origin = Origin.valueAsBuilt } = extraOf(record);
    return !!isDoubtful && !(origin & Origin.valueAsBuilt);
}

/** The issue about such a record, for the save that writes it and a load that has no object for it. */
export function doubtfulChangeIssue(id: string): IIssue {
    const cause = `"${id}" was changed and saved while a loader waited. If it is that loader's, the save loses the change`;
    return { code: "stateDropped", message: `${cause}. Keep it out of play until the loader has returned it.` };
}
