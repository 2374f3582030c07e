// The fields that a class of the game's adds to a `TransformNode` or a `Mesh`, as `class Player extends TransformNode` does.
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import { shadow } from "./adapter.js";
import { need } from "./internals.js";

/** The fields that Babylon gives a node only once they are needed. */
const LazyFields = (
    "inspectableCustomProperties customMarkAsDirty subMeshes delayLoadingFile onLODLevelSelection instancedBuffers " +
    "_currentParentWhenAttachingToBone _transformToBoneReferal _pivotMatrixInverse _waitingFreezeWorldMatrix _tags " +
    "_isPointerMovePickable _onBeforeDrawObserver _binaryInfo _delayInfo _delayLoadingFunction _submeshesOctree " +
    "_physicsImpostor _disposePhysicsObserver _physicsBody _userThinInstanceBuffersStorage _decalMap _renderOutline " +
    "_userInstancedBuffersStorage __occlusionDataStorage _showBoundingBox _renderOverlay _internalMetadata " +
    "hasTags addTags removeTags matchesTagsQuery"
).split(" ");

/** By the prototype of Babylon's class. */
const babylonsFields = new WeakMap<object, ReadonlySet<string>>();

/**
 * A plain object through which those fields are read and written. Undefined for a node of one of Babylon's classes.
 * It has each private field of those classes under a symbol, so that a save names it.
 */
export function ownFieldsOf(node: Node, privateFieldsOf: (prototype: object) => readonly string[]): Fields | undefined {
    // Each of Babylon's classes has a `getClassName` of its own.
    const own: object = Object.getPrototypeOf(node);
    const hidden: string[] = [];
    let base = own;
    while (!Object.hasOwn(base, "getClassName")) {
        hidden.push(...privateFieldsOf(base));
        base = Object.getPrototypeOf(base);
    }
    if (base === own || !/^(Mesh|TransformNode)$/.test(node.getClassName())) {
        return undefined;
    }
    const isGameKey = gameKeyTestOf(base, node.getScene());
    const fields = node as unknown as Fields;
    const isGames = (key: string | symbol): key is string => typeof key === "string" && isGameKey(key);
    const has = (key: string | symbol): key is string => isGames(key) && Object.hasOwn(node, key);
    return new Proxy<Fields>(Object.fromEntries(hidden.map((name) => [Symbol.for(name.replace(/^#?/, "#")), true])), {
        ownKeys: (rest) => [...Object.keys(node).filter(isGames), ...Object.getOwnPropertySymbols(rest)],
        has: (rest, key) => has(key) || key in rest,
        get: (rest, key): unknown => (has(key) ? fields[key] : Reflect.get(rest, key)),
        set: (rest, key, value) => Reflect.set(isGames(key) ? node : rest, key, value),
        defineProperty: (rest, key, how) => Reflect.defineProperty(isGames(key) ? node : rest, key, how),
        deleteProperty: (rest, key) => Reflect.deleteProperty(isGames(key) ? node : rest, key),
        getOwnPropertyDescriptor: (rest, key) =>
            has(key)
                ? { ...Object.getOwnPropertyDescriptor(node, key), configurable: true }
                : Object.getOwnPropertyDescriptor(rest, key),
    });
}

/** Tells whether a field is the game's, on a node whose `base` is the prototype of `Mesh` or `TransformNode`. */
export function gameKeyTestOf(base: object, scene: Scene): (key: string) => boolean {
    const babylons = babylonsFields.get(base) ?? listFields(base, scene);
    return (key) => !babylons.has(key) && !(key in base);
}

/** Reads Babylon's fields off a new node, which the scene is not told of. */
function listFields(base: object, scene: Scene): ReadonlySet<string> {
    const unblock = shadow(need<Scene>(scene, "_blockEntityCollection"), { _blockEntityCollection: true });
    const sample = new (base.constructor as typeof Node)("", scene);
    unblock();
    const fields = new Set([...Object.keys(sample), ...LazyFields]);
    sample.dispose();
    babylonsFields.set(base, fields);
    return fields;
}
