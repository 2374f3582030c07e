// For each difference that the checker finds, the line that mends it. test/inspect/hints.test.ts runs each such line.
import { isControl } from "../aspects/gui.js";
import type { Fields } from "../common/fields.js";
import { isComputed } from "../values/classFields.js";
import type { Causes } from "./causes.js";
import type { IFinding } from "./findings.js";
import type { ISubject, SubjectKind } from "./readScene.js";
import { type AnySound, isLegacySound } from "./readSounds.js";
import type { IReading } from "./readings.js";
import type { IHowSaved, Trial } from "./trial.js";

/** What to do about a difference. Code in `text` stands between backticks. */
export interface IHint {
    /** The same for hints that differ only in the thing that they name. */
    readonly mend: string;
    readonly text: string;
}

/** The paths that a `SaveBehavior` saves. */
const Place =
    /^\.(position|rotation|direction|scaling|parent|linearVelocity|angularVelocity|isEnabled|physicsBody\.(motionType|gravityFactor))\b/;
/** What `SaveAll` saves beside that. */
const SavedByAll: Partial<Record<SubjectKind, RegExp>> = {
    node: /^\.(isVisible|isPickable|checkCollisions|collisionGroup|collisionMask|instancedBuffers|vertices|visibility|material|morphTargets|thinInstances|metadata|intensity|diffuse|specular|groundColor|range|radius|angle|innerAngle|exponent)\b/,
    material: /^\.(alpha|subMaterials|(plugins\.PBR\w+\.)?(color|\w+Color))\b/,
    animationGroup: /./,
    particleSystem: /^\.isStarted$/,
    scene: /^\.(fog\w+|clearColor|ambientColor|environmentIntensity|gravity|physicsGravity)\b/,
};
const Seed =
    "If each start builds it differently, build from a saved seed: a map's args, or a summary from ListSavesAsync.";
const NotCovered =
    "SaveAll does not cover it, since it came after the first load or start, or the filter leaves it out.";
const IfPlayMadeIt = "If play made it, spawn it, or give the class that holds it a create in types.";
const IfHeld = "If it belongs to an instance with a create, keep it in a field of that instance instead.";
const IfBuiltLate = "If every session builds it, call `SaveAll(scene)` again once it is there.";
const CallSaveAll =
    "Call `SaveAll(scene)` once it is there, or SaveAll on the content that a builder or loader returns.";

/** For what is no plain field: the code that reads it from the thing `$`, and the code that gives it `value`. */
const Accessors: Record<string, [read: string, write: string]> = {
    "node.physicsBody.mass": [
        "$.physicsBody.getMassProperties().mass",
        "$.physicsBody.setMassProperties({ mass: value })",
    ],
    "node.physicsBody.linearDamping": ["$.physicsBody.getLinearDamping()", "$.physicsBody.setLinearDamping(value)"],
    "node.physicsBody.angularDamping": ["$.physicsBody.getAngularDamping()", "$.physicsBody.setAngularDamping(value)"],
    "node.physicsBody.friction": ["({ ...$.physicsBody.shape.material })", "($.physicsBody.shape.material = value)"],
    "node.physicsBody.restitution": ["({ ...$.physicsBody.shape.material })", "($.physicsBody.shape.material = value)"],
    "node.physicsBody.isTrigger": ["$.physicsBody.shape.isTrigger", "($.physicsBody.shape.isTrigger = value)"],
    "node.vertices": [
        "$.getVerticesDataKinds().map((kind) => [kind, Float32Array.from($.getVerticesData(kind))])",
        "value.forEach(([kind, data]) => $.setVerticesData(kind, data, true))",
    ],
    "skeleton.bones": [
        "$.bones.map(({ position, rotationQuaternion, scaling }) => ({ position, rotationQuaternion, scaling }))",
        "$.bones.forEach((bone, index) => Object.assign(bone, value[index]))",
    ],
    "scene.physicsGravity": ["$.getPhysicsEngine().gravity.clone()", "$.getPhysicsEngine().setGravity(value)"],
    "scene.activeCamera": ["$.activeCamera.name", "$.setActiveCameraByName(value)"],
    "legacySound.isPlaying": ["$.isPlaying", "(value ? $.isPlaying || $.play() : $.stop())"],
    "legacySound.volume": ["$.getVolume()", "$.setVolume(value)"],
    "sound.volume": ["$.volume", '$.setVolume(value, { shape: "none" })'],
    "sound.isPlaying": ["$.activeInstancesCount > 0", "(value ? $.activeInstancesCount > 0 || $.play() : $.stop())"],
};

/** The hint for a finding. */
export function hintFor(finding: IFinding, causes: Causes, trial: Trial): IHint {
    const { subject, mismatch, by } = finding;
    if (by === "clock") {
        const field = /(\w+)\W*$/.exec(mismatch[0])?.[1];
        const text = `It is a reading of a clock that starts again in each page. Beside its state, add \`clocks: { ${field}: () => performance.now() }\`.`;
        return { mend: "clock", text };
    }
    if (mismatch[0] === "exists") {
        return existenceHint(finding, causes, trial);
    }
    const isValue = subject.kind === "value" || subject.kind === "watched";
    const hint = isValue ? valueHint(finding) : propertyHint(finding, causes, trial);
    return by === "restart" ? { ...hint, text: `Only a restart loses it. ${hint.text} ${Seed}` } : hint;
}

function existenceHint({ subject, mismatch: [, , after], by }: IFinding, causes: Causes, trial: Trial): IHint {
    const { kind, id, object } = subject;
    const isGone = !after!.shown;
    const name = variableFor(id);
    if (isGone && by === "load" && /^(node|animationGroup)$/.test(kind) && !trial.howSaved(object!).hasAspects) {
        const cover = trial.coversScene
            ? NotCovered
            : "To have a load bring back what was disposed, call `SaveAll(scene)`.";
        return { mend: "SaveAll", text: `${cover} ${IfPlayMadeIt}` };
    }
    if (kind !== "node") {
        const text = `${isGone ? "Make it again" : "Dispose of it"} in an onRestored, by a saved value that says whether it is there.`;
        return { mend: `remake ${isGone}`, text: kind === "control" || kind === "sound" ? text : `${text} ${IfHeld}` };
    }
    const destroy = `add \`${name}.addBehavior(new SaveBehavior())\`, and call \`SaveBehavior.Get(${name}).destroy()\` in place of dispose()`;
    const holder = causes.holderOf(object);
    const make = holder
        ? `save ${holder} in a state, and give the class that holds it a create in types`
        : `make it from a prefab, with \`game.world.spawn(${JSON.stringify(name)})\`, or give the class that holds it a create in types`;
    if (by === "restart") {
        const play = isGone ? `If play made it, ${make}` : `If play disposed of it, ${destroy}`;
        return { mend: `rebuild ${isGone}`, text: `A restart ${isGone ? "lacks" : "has"} it. ${play}. ${Seed}` };
    }
    if (isGone) {
        const text = `The load did not bring back what was disposed. If it is built, ${destroy}. If play makes it, ${make}.`;
        return { mend: "destroy", text };
    }
    return { mend: "spawn", text: `A load does not know of it: ${make}. ${IfHeld}` };
}

function valueHint({ subject, mismatch: [path, before, after], isInSavedValue }: IFinding): IHint {
    if (subject.kind === "value" || isInSavedValue) {
        const text = "It is saved, but does not keep what it is given. Make its load or its setter restore this field.";
        return { mend: "load", text };
    }
    const { id, object } = subject;
    const name = variableFor(id);
    const field = /^\.([^.[(]+)($|[.[])/.exec(path)?.[1];
    // Without `SaveAll` a state cannot hold a GUI control, but the control can be a state itself.
    const ofControl = isControl(holderAt(object, path) ?? {}) && lineFor(subject, name, path);
    if (ofControl) {
        return {
            mend: "control",
            text: `Add \`${ofControl}\`, or set it in an onRestored, from a value that is saved.`,
        };
    }
    if (field && isComputed(object!, field)) {
        const text = `It has only a getter. Give it a setter, and add \`${register(id, name, field)}\`.`;
        return { mend: "setter", text };
    }
    const line = field
        ? register(id, name, field)
        : `game.saves.register({ id: ${JSON.stringify(id)}, state: { ${name} } })`;
    const shared = before?.sameAs ?? after?.sameAs;
    const type = [before, after].map(classOf).find(Boolean);
    const sentences = [
        `Add \`${line}\`, or add it to what is saved already.`,
        shared && `It is the same object as ${shared} on one side only, so save that too.`,
        type &&
            `In types, add \`${type}: { type: ${type}, create: () => new ${type}() }\`, with the game's own way to make one.`,
    ];
    return { mend: "register", text: sentences.filter(Boolean).join(" ") };
}

function propertyHint({ subject, mismatch: [path] }: IFinding, causes: Causes, trial: Trial): IHint {
    const { kind, id, object } = subject;
    const name = variableFor(id);
    const isPlace = kind === "node" && Place.test(path);
    const how = (): IHowSaved => trial.howSaved(object!);
    const group = causes.groupOf(object);
    if (group && group !== object && !trial.howSaved(group).hasAspects) {
        return { mend: "SaveAll", text: `The animation group "${group.name}" moves it. ${CallSaveAll}` };
    }
    const isUncovered =
        trial.coversScene && (isPlace ? !how().hasPlace : !!SavedByAll[kind]?.test(path) && !how().hasAspects);
    if (isUncovered && !("fov" in object!)) {
        return { mend: "SaveAll", text: `${NotCovered} ${kind === "node" ? IfPlayMadeIt : IfHeld} ${IfBuiltLate}` };
    }
    if (isPlace && !how().hasPlace) {
        const own = `add \`${name}.addBehavior(new SaveBehavior())\``;
        return "fov" in object!
            ? { mend: "camera", text: `Give it to its player as the camera, or ${own}.` }
            : { mend: "SaveAll", text: `Call \`SaveAll(scene)\`, or ${own}.` };
    }
    if (isPlace || (SavedByAll[kind]?.test(path) && how().hasAspects)) {
        const text = `It is saved, so ${isPlace ? "either it has transform: false, or " : ""}something unsaved sets this. Pass the object that does in watch, to find what to save.`;
        return { mend: "overwritten", text };
    }
    if (SavedByAll[kind]?.test(path)) {
        return { mend: "SaveAll", text: CallSaveAll };
    }
    const line = lineFor(subject, name, path);
    const text = line ? `Add \`${line}\`, or set it` : "Set it";
    return { mend: `register ${path}`, text: `${text} in an onRestored, from a value that is saved.` };
}

/** The handler that saves one property of a thing. Undefined where Babylon's serialised name leads to no field. */
function lineFor({ kind, id, object }: ISubject, name: string, path: string): string | undefined {
    const type = kind === "sound" && isLegacySound(object as AnySound) ? "legacySound" : kind;
    const property = path.replace(/\.get\(.*/s, "");
    const [read, write] = Accessors[type + property]?.map((code) => code.replaceAll("$", () => name)) ?? [];
    if (read) {
        const load = `(value) => void ${write}`;
        return `game.saves.register({ id: ${JSON.stringify(id + property)}, save: () => ${read}, load: ${load} })`;
    }
    const steps = stepsOf(path);
    const field = steps.pop() ?? "";
    const holder = holderAt(object, path);
    const value = holder?.[field];
    const isData = Object(value) !== value || Array.isArray(value) || "asArray" in (value as object);
    const isField = holder && field in holder && value !== null && !isComputed(holder, field);
    return isData && isField ? register([id, ...steps].join("."), [name, ...steps].join("."), field) : undefined;
}

/** The names at the start of a path, up to its first index or call. */
function stepsOf(path: string): string[] {
    return /^(\.\w+)+/.exec(path)?.[0].slice(1).split(".") ?? [];
}

/** The object that has the last of those names. */
function holderAt(root: object | undefined, path: string): Fields | undefined {
    const holder = stepsOf(path)
        .slice(0, -1)
        .reduce<unknown>((each, step) => (each as Fields | undefined)?.[step], root);
    return Object(holder) === holder ? (holder as Fields) : undefined;
}

/** Each field gets an id of its own, so that the lines of several hints can stand together. */
function register(id: string, state: string, field: string): string {
    return `game.saves.register({ id: ${JSON.stringify(`${id}.${field}`)}, state: ${state}, fields: [${JSON.stringify(field)}] })`;
}

/** The game's own class of an object that was read. */
function classOf(reading: IReading | undefined): string | undefined {
    return reading?.parts && !/^(Object|Array|Map|Set)$/.test(String(reading.kind)) ? String(reading.kind) : undefined;
}

/** What a game's code might call a thing: `ironGate` for "castle/iron gate". */
function variableFor(id: string): string {
    const words = id.slice(id.lastIndexOf("/") + 1).match(/[\p{L}\p{N}_]+/gu) ?? [];
    const name = words.map((word, index) => word[0][index ? "toUpperCase" : "toLowerCase"]() + word.slice(1)).join("");
    return /^\p{L}/u.test(name) ? name : "thing";
}
