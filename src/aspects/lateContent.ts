// What is in a scene that `SaveAll` covers, and that nothing saves or makes again.
import type { Material } from "@babylonjs/core/Materials/material.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { IIssue } from "../common/issues.js";
import { logTexts } from "../common/reporter.js";
import { isHelperNode } from "../motion/helperNodes.js";
import { entries } from "../state/entry.js";
import type { IWorldView } from "../state/gameState.js";
import { listNames } from "../state/metadata.js";
import { contentOwnerOf } from "../state/owner.js";
import { assets } from "./asset.js";
import type { Thing } from "./disposedContent.js";
import { groupNames } from "./nameGroups.js";
import { isSavable, spriteManagersOf } from "./things.js";

/** An issue lists this many names, and counts the rest. */
const MaxNames = 50;
const Advice =
    "If an instance holds it, give that class a create in types, and make the instance after the first load or start. " +
    "Otherwise spawn it, or build it before the first load, disabled until it is needed. If every session builds it later, call SaveAll on it. " +
    "If it needs no saving, leave it out with SaveAll's filter.";

/** One call of `SaveAll`. It has no options once its result is disposed. */
export interface ICall {
    options?: { filter?(thing: object): boolean };
}

/** The call that has last seen each scene and each node. */
export const calls = new WeakMap<Scene | Node, ICall>();
/** What a filter has left out. */
export const filtered = new WeakSet<object>();

/** The call that covers the place of a node, or with none the scene. Undefined in a spawn, which says itself what it saves. */
export function callAbove(node: Nullable<Node>, scene: Scene): ICall | undefined {
    let above = node;
    while (above && !calls.get(above)?.options) {
        above = above.parent;
    }
    const owner = contentOwnerOf(node);
    const call = calls.get(above ?? scene);
    return call?.options && !(owner?.metadata.kind === "spawn" && contentOwnerOf(above) !== owner) ? call : undefined;
}

/** Tells what has come into a covered scene or tree, and is not saved. */
export class LateContent {
    /** `_held` has the nodes and assets that instances with a `create` hold. */
    public constructor(
        private readonly _scene: Scene,
        private readonly _world: IWorldView,
        private readonly _held: { has(thing: object): boolean },
    ) {}

    /** Oldest first. `saved` are nodes with entries, by their slots. A scene mostly lists them in that order, which spares looking them up. */
    public nodes(saved: readonly Node[] = []): Node[] {
        const { transformNodes, meshes, lights, cameras } = this._scene;
        const late: Node[] = [];
        let next = 0;
        for (const list of [transformNodes, meshes, lights, cameras]) {
            for (let index = 0; index < list.length; index++) {
                const node = list[index];
                const slot = saved[next] === node ? next : entries.get(node)?.slot;
                next = slot === undefined ? next : slot + 1;
                if (slot === undefined && isSavable(node) && !this._world.isPlayersNode(node)) {
                    void (this._isWanted(node, node) && late.push(node));
                }
            }
        }
        return late.sort((a, b) => a.uniqueId - b.uniqueId);
    }

    /** An asset goes with the nodes that use it. A material that no mesh has is no part of the game. */
    public assets(): Thing[] {
        const { materials, multiMaterials, animationGroups } = this._scene;
        const isNew = (asset: object): boolean => this._isNew(asset);
        const isLate = (asset: object, users: readonly unknown[]): boolean =>
            users.some((user) => this._isWanted(asset, user instanceof Node ? user : null));
        const usersOf = (material: Material): AbstractMesh[] =>
            [material, ...multiMaterials.filter(({ subMaterials }) => subMaterials.includes(material))].flatMap(
                (each) => each.getBindedMeshes(),
            );
        return [
            ...[...materials, ...multiMaterials].filter(
                (each) => isNew(each) && each.name !== "default material" && isLate(each, usersOf(each)),
            ),
            ...animationGroups.filter(
                (each) =>
                    isNew(each) &&
                    isLate(
                        each,
                        each.targetedAnimations.map(({ target }): unknown => target),
                    ),
            ),
            ...this.particleSystems(),
            ...spriteManagersOf(this._scene).filter((each) => isNew(each) && isLate(each, [null])),
        ];
    }

    public particleSystems(): Thing[] {
        return this._scene.particleSystems.filter(
            (each) => this._isNew(each) && this._isWanted(each, each.emitter instanceof Node ? each.emitter : null),
        );
    }

    private _isNew(asset: object): boolean {
        return !assets.has(asset) && !filtered.has(asset) && !this._held.has(asset);
    }

    private _isWanted(thing: object, host: Nullable<Node>): boolean {
        if (filtered.has(thing) || (host && (filtered.has(host) || isHelperNode(host) || this._isHeld(host)))) {
            return false;
        }
        const options = callAbove(host, this._scene)?.options;
        const passes = (each: object): boolean => !options!.filter || options!.filter(each);
        return !!options && passes(thing) && (!host || host === thing || entries.has(host) || passes(host));
    }

    private _isHeld(node: Nullable<Node>): boolean {
        return node !== null && !entries.has(node) && (this._held.has(node) || this._isHeld(node.parent));
    }
}

/** The issue that names things, with a count for names that differ only in numbers. `logged` has those that the log has had. */
export function lateIssue(things: readonly Thing[], logged: Set<string>, outcome = "saves leave it out"): IIssue {
    const groups = new Map<string, { name: string; count: number }>();
    const groupOf = groupNames(things.map(({ name }) => String(name)));
    for (const { name } of things) {
        const key = groupOf(String(name));
        const group = groups.get(key) ?? { name, count: 0 };
        groups.set(key, { name: group.name === name ? name : key, count: group.count + 1 });
    }
    const textOf = (keys: readonly string[]): string => {
        const shown = keys.slice(0, MaxNames).map((key) => {
            const { name, count } = groups.get(key)!;
            return count > 1 ? `"${name}" (${count})` : `"${name}"`;
        });
        const rest = keys.length > MaxNames ? ` and ${keys.length - MaxNames} more` : "";
        return `${shown.join(", ")}${rest} came after what SaveAll covers, so ${outcome}. ${Advice}`;
    };
    const issue: IIssue = { code: "unsavedObject", message: textOf([...groups.keys()]) };
    logTexts.set(issue, () => {
        const fresh = [...groups.keys()].filter((key) => !logged.has(key));
        fresh.slice(0, MaxNames).forEach((key) => logged.add(key));
        return fresh.length > 0 ? textOf(fresh) : undefined;
    });
    return issue;
}

/** The issue that lists some names in a text, if there are any. The log gets only those that are not `logged` yet. */
export function namingIssue(
    names: string[],
    textOf: (list: string) => string,
    logged: Set<string>,
): IIssue | undefined {
    const issue: IIssue = { code: "unsavedObject", message: textOf(listNames(names)) };
    logTexts.set(issue, () => {
        const fresh = names.filter((name) => logged.size < logged.add(name).size);
        return fresh.length > 0 ? textOf(listNames(fresh)) : undefined;
    });
    return names.length > 0 ? issue : undefined;
}
