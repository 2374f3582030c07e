// For each difference that the checker finds, a sentence on the line to add.
import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import type { Node } from "@babylonjs/core/node.js";
import type { ISubject, SubjectKind } from "./readScene.js";
import type { Mismatch } from "./readings.js";

/** What a hint needs to know beside the difference itself. */
export interface IHintContext {
    /** Whether a node has a `SaveBehavior` or is a player's pawn. */
    isSaved(node: Node): boolean;
    /** The animation groups that did not come back as they were. */
    readonly unsavedGroups: readonly AnimationGroup[];
}

/** The paths that a `SaveBehavior` saves. */
const Place =
    /^\.(position|rotation|direction|scaling|parent|linearVelocity|angularVelocity|isEnabled|physicsBody\.(motionType|gravityFactor))\b/;
/** What `SaveAll` saves beside that. */
const SavedByAll: Partial<Record<SubjectKind, RegExp>> = {
    node: /^\.(isVisible|visibility|material|morphTargets|thinInstances|metadata|intensity|diffuse|specular|groundColor|range|radius|angle|innerAngle|exponent)\b/,
    material: /^\.(alpha|subMaterials|(plugins\.PBR\w+\.)?(color|\w+Color))\b/,
    animationGroup: /./,
    particleSystem: /^\.isStarted$/,
};
const CallSaveAll = "Call SaveAll(scene) once it is there, or SaveAll on the content that a builder or loader returns";

/** The hint for a thing that is there on one side only. */
export function existenceHint({ kind, id }: ISubject, isGone: boolean): string {
    if (kind !== "node") {
        const advice = `${isGone ? "Make it again" : "Dispose of it"} in an onRestored, by a saved value that says whether it is there.`;
        return isGone && kind === "animationGroup" ? `${advice} Or call SaveAll(scene).` : advice;
    }
    const name = variableFor(id);
    return isGone
        ? `To have a load bring back what was disposed, call SaveAll(scene). Or add ${name}.addBehavior(new SaveBehavior()), and call SaveBehavior.Get(${name}).destroy() in place of dispose().`
        : `A load does not know of it. Make it from a prefab, with game.world.spawn(${JSON.stringify(name)}), or dispose of it in an onRestored.`;
}

/** The hint for a property that differs. */
export function propertyHint(subject: ISubject, [path, before, after]: Mismatch, context: IHintContext): string {
    const { kind, id, object } = subject;
    const name = variableFor(id);
    const field = /^\.([^.[]+)/.exec(path)?.[1] ?? "";
    const register = (state: string, key: string): string =>
        `game.saves.register({ id: ${JSON.stringify(id)}, state: ${state}, fields: [${JSON.stringify(key)}] })`;

    const shared = before?.sameAs ?? after?.sameAs;
    if (shared !== undefined) {
        return `It is the same object as ${shared} on one side only. Save both in one state, or assign it in an onRestored.`;
    }
    if (kind === "value") {
        return "It is saved, but does not keep what it is given. Make its load or its setter restore this field.";
    }
    if (kind === "watched") {
        return field
            ? `Add ${register(name, field)}, or add the field to what is saved of it already.`
            : `Add game.saves.register({ id: ${JSON.stringify(id)}, save, load }) for it.`;
    }
    if (kind === "node" && Place.test(path)) {
        const group = context.unsavedGroups.find(({ targetedAnimations }) =>
            targetedAnimations.some(({ target }) => target === object),
        );
        if (group) {
            return `The animation group "${group.name}" moves it. ${CallSaveAll}.`;
        }
        if (context.isSaved(object as Node)) {
            return "It is saved, so either it has transform: false, or something unsaved sets this. Save that too, or use LinkMover for a controller.";
        }
        return "fov" in object!
            ? `Give it to its player, with game.players.add({ id, pawn, camera: ${name} }), or add ${name}.addBehavior(new SaveBehavior()).`
            : `Add ${name}.addBehavior(new SaveBehavior()), or call SaveAll(scene).`;
    }
    const isAssignable =
        path === `.${field}` &&
        field in object! &&
        !before?.parts &&
        !after?.parts &&
        !/^(material|physicsBody)$/.test(field);
    const own = isAssignable ? `add ${register(name, field)}` : "set it in an onRestored, from a value that is saved";
    return SavedByAll[kind]?.test(path) ? `${CallSaveAll}, or ${own}.` : `SaveAll does not save this, so ${own}.`;
}

/** What a game's code might call a thing: `ironGate` for "castle/iron gate". */
function variableFor(id: string): string {
    const words = id.slice(id.lastIndexOf("/") + 1).match(/[\p{L}\p{N}_]+/gu) ?? [];
    const name = words.map((word, index) => word[0][index ? "toUpperCase" : "toLowerCase"]() + word.slice(1)).join("");
    return /^\p{L}/u.test(name) ? name : "thing";
}
