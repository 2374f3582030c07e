import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Node } from "@babylonjs/core/node.js";
import type { Report } from "../common/issues.js";
import type { ITrackedState } from "../liveness/track.js";
import { shapeOf } from "../values/classFields.js";
import { classNameOf, tagOf } from "../values/kinds.js";
import { Capture, type Enters, isReference, kindOf, Nothing } from "./capture.js";

/** Built-in objects that a step can change, and that no capture can read. */
const Unreadable = new Set(["ArrayBuffer", "DataView", "WeakMap", "WeakSet", "Generator"]);

/** Whether an object holds what only a page as a whole has. All that differs between peers may lie behind it. */
function isApplication(object: object): boolean {
    const isOfPage = (value: object): boolean =>
        ["HavokHistory", "NetClient"].includes(tagOf(value)) || "runRenderLoop" in Object(value);
    return Object.values(object).filter(isReference).some(isOfPage);
}

/** Why the objects of this one's class are not rolled back whole, if they are not. */
function findFault(object: object): string | undefined {
    const { type, isPlainData, isGameData } = kindOf(object);
    const name = classNameOf(object);
    if (Unreadable.has(type)) {
        return `A ${type} cannot be rolled back or sent. If a step changes it, use a typed array, a Map or plain fields.`;
    }
    const { hiddenFields, privateFields } = shapeOf(Object.getPrototypeOf(object));
    if (isPlainData && type !== "Object" && name !== type) {
        const fields = [...Object.keys(object).filter((key) => Number.isNaN(Number(key))), ...privateFields].join(", ");
        const advice = `If a step changes them, let the class hold a ${type} instead of extending one.`;
        return fields ? `The fields ${fields} of ${name} cannot be rolled back or sent. ${advice}` : undefined;
    }
    return isGameData && !isPlainData && hiddenFields.length > 0
        ? `The private fields ${hiddenFields.join(", ")} of ${name} cannot be rolled back or sent. ` +
              `If a step changes them, make them ordinary fields, or give them getters and setters.`
        : undefined;
}

function findNodeFault(node: object): string | undefined {
    // Each of Babylon's own classes of node states its name.
    const isSubclass = !Object.hasOwn(Object.getPrototypeOf(node), "getClassName");
    const fields = node instanceof TransformNode ? shapeOf(Object.getPrototypeOf(node)).privateFields : ["of its own"];
    return isSubclass && fields.length > 0
        ? `The fields ${fields.join(", ")} that ${classNameOf(node)} adds to a node cannot be rolled back or sent. ` +
              `If a step changes them, keep them in the match's state.`
        : undefined;
}

/** Decides which objects a match rolls back, hashes and sends, and names what it has to leave out. */
export class GameData {
    /** The match's subjects, each of which has a history of its own. */
    public readonly subjects = new WeakSet<object>();

    /** What `state` held before the first tick, and when it was last saved or loaded. */
    private _level = Nothing;
    private _state = this._level;
    /** The prototypes that have been looked at, and those that were named as the application's. */
    private readonly _checked = new WeakSet<object>();
    private readonly _applications = new WeakSet<object>();

    public constructor(private readonly _report: Report) {}

    /** For the game's `state` and tracks. */
    public readonly isState: Enters = (value) => {
        const { isPlain, isGameData } = kindOf(value);
        if (!isPlain) {
            this._check(value, findFault);
        }
        return isGameData && !this.subjects.has(value);
    };

    /** For a spawn's `args`. An instance among them is someone else's, and counts by its identity. */
    public readonly isArgument: Enters = (value) => kindOf(value).isPlainData && !this.subjects.has(value);

    /** The game's `state`, for a loop. Track it before any spawn. */
    public trackState(state: object): ITrackedState<Capture> {
        this.isState(state);
        return {
            save: () =>
                (this._state =
                    (this._state.has(state) && this._state.again()) || Capture.Of(state, this.isState, true)),
            load: (saved) => {
                saved.restore();
                this._state = saved;
            },
        };
    }

    /** What `state` holds now is the level's. */
    public closeLevel(): void {
        this._level = this._state;
    }

    /** Returns what captures a spawn's value, less the parts of the level that `state` rolls back. */
    public watch(root: object): () => Capture {
        const enters: Enters = (value) => !(this._level.has(value) && this._state.has(value)) && this._isOwn(value);
        let [last, reach] = [Capture.Of(root, enters, true), this._state.reach];
        return () => {
            last = (reach === this._state.reach && last.again()) || Capture.Of(root, enters, true);
            reach = this._state.reach;
            return last;
        };
    }

    /** What `create` has made of a spawn's value, which is alike on every peer whenever it makes it. */
    public findBuilt(root: object, args: Capture): Capture {
        const given = new Set(args.references());
        return Capture.Of(root, (value) => !this._level.has(value) && !given.has(value) && this._isOwn(value), true);
    }

    /** Names what a subject's own class keeps from being rolled back. */
    public checkSubject(subject: object): void {
        this._check(subject, subject instanceof Node ? findNodeFault : findFault);
    }

    /** Whether `state` leads to an object. */
    public isInState(value: unknown): boolean {
        return this._state.has(value);
    }

    /** The nodes and other things that `state` holds by reference. */
    public listReferences(): unknown[] {
        return this._state.references();
    }

    private _isOwn(value: object): boolean {
        const { isPlainData, isGameData } = kindOf(value);
        if (isGameData && !isPlainData && !this.subjects.has(value) && isApplication(value)) {
            const fault =
                `A spawn leads to an instance of ${classNameOf(value)}, which holds the engine, the physics or the client and so is ` +
                `not rolled back or sent. If a step changes it, move that part to the match's state.`;
            this._check(value, () => fault, this._applications);
            return false;
        }
        return this.isState(value);
    }

    /** Reports a class's fault once. */
    private _check(object: object, findFault: (object: object) => string | undefined, checked = this._checked): void {
        const prototype: object = Object.getPrototypeOf(object) ?? Object.prototype;
        if (!checked.has(prototype)) {
            checked.add(prototype);
            const message = findFault(object);
            if (message) {
                this._report({ code: "unsavableValue", message });
            }
        }
    }
}
