import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Fields } from "../common/fields.js";
import { isEngineObject } from "./engineObjects.js";
import type { HavokHistory } from "./havokHistory.js";
import type { LivenessTracker } from "./livenessTracker.js";
import { listGameFields } from "./nodeFields.js";
import type { Track } from "./track.js";

/** A subject for which a replay gave another result than the first run. */
export interface IDesync {
    /** The first tick whose step left it different. */
    tick: number;
    /** What was registered or tracked, or the loop's `physics` when its hash differs. */
    subject: object;
}

/** What a step left of each subject. States are text, so that a `save` that returns live objects is caught too. */
type Outcome = Map<unknown, { subject: object; states: string[]; wasRegistered: boolean }>;

/** Remembers the outcome of recent steps, and compares replays with it. */
export class SyncTest {
    private readonly _outcomes = new Map<number, Outcome>();
    private readonly _ids = new WeakMap<object, number>();
    private _nextId = 0;

    public constructor(
        public readonly ticks: number,
        private readonly _tracker: LivenessTracker,
        private readonly _physics?: HavokHistory,
    ) {}

    /**
     * Call it once the tick after `tick` is restored, with the subjects that were living when the step ended.
     * Adds each subject that differs from the last run to `found`, once.
     */
    public observe(
        tick: number,
        living: readonly object[],
        tracks: Iterable<Track>,
        found?: Map<unknown, IDesync>,
    ): void {
        const spawned = this._tracker.living().filter((each) => this._tracker.lifeOf(each)?.claim?.madeAt === tick);
        const now = this._describe(tick, new Set([...living, ...spawned]), tracks);
        const before = this._outcomes.get(tick);
        this._outcomes.set(tick, now);
        if (!before) {
            this._outcomes.delete(tick - this.ticks);
        } else if (found) {
            for (const [id, { subject, wasRegistered }] of [...before, ...now]) {
                const [first, second] = [before.get(id)?.states, now.get(id)?.states];
                const isSame = first && second && first.every((state, index) => state === (second[index] ?? state));
                // What the game has deregistered or stopped tracking is no longer compared.
                const isDropped = !second && !(wasRegistered && this._tracker.isRegistered(subject));
                if (!isSame && !isDropped && !found.has(id)) {
                    found.set(id, { tick, subject });
                }
            }
        }
    }

    /** Forgets the outcomes before `tick`, or all of them. */
    public forgetBefore(tick = Infinity): void {
        this._outcomes.forEach((_outcome, each) => each < tick && this._outcomes.delete(each));
    }

    private _describe(tick: number, subjects: Iterable<object>, tracks: Iterable<Track>): Outcome {
        const outcome: Outcome = new Map();
        const names = new Map<object, string>();
        for (const subject of subjects) {
            const life = this._tracker.lifeOf(subject);
            // Each replay makes a new object for a subject with no key, so such subjects are matched by their order.
            if (life?.isPredicted && life.key === "") {
                names.set(subject, `spawn ${names.size} of tick ${life.spawnTick}`);
            }
            const marks = JSON.stringify(life?.predictions.filter(({ madeAt }) => madeAt === tick) ?? []);
            outcome.set(names.get(subject) ?? subject, {
                subject,
                states: [marks, printFields(subject)],
                wasRegistered: true,
            });
        }
        for (const { subject, life, since, latest } of tracks) {
            if (!life && since <= tick && !outcome.has(subject)) {
                outcome.set(subject, { subject, states: [printFields(subject)], wasRegistered: false });
            }
            outcome.get(names.get(subject) ?? subject)?.states.push(this._print(latest, names, []));
        }
        const physics = this._physics;
        if (physics) {
            outcome.set(physics, { subject: physics, states: [String(physics.hash())], wasRegistered: false });
        }
        return outcome;
    }

    private _print(value: unknown, names: Map<object, string>, path: readonly object[]): string {
        if (typeof value !== "object" || value === null) {
            return typeof value === "string" ? JSON.stringify(value) : String(value);
        }
        if (path.includes(value)) {
            return `cycle ${path.indexOf(value)}`;
        }
        // Nodes and other subjects are compared by identity.
        if ("getScene" in value || (path.length > 0 && this._tracker.isRegistered(value))) {
            this._ids.set(value, this._ids.get(value) ?? this._nextId++);
            return names.get(value) ?? `subject ${this._ids.get(value)}`;
        }
        // Each replay makes its own joints, bodies and shapes, and the physics' hash covers what they do.
        if (isEngineObject(value)) {
            return value.constructor?.name;
        }
        const inner = [...path, value];
        return `[${partsOf(value).map((part) => this._print(part, names, inner))}]`;
    }
}

/** The primitives that a game has put on a node or in its `metadata`, whether or not it tracks them. */
function printFields(subject: object): string {
    if (!(subject instanceof TransformNode)) {
        return "";
    }
    const own = listGameFields(subject).map((key) => [key, (subject as unknown as Fields)[key]]);
    return String(
        [...own, ...Object.entries(subject.metadata ?? {})]
            .filter(([, value]) => Object(value) !== value)
            .map(([key, value]) => `${key}: ${String(value)}`),
    );
}

function partsOf(value: object): unknown[] {
    if (value instanceof ArrayBuffer) {
        return [...new Uint8Array(value)];
    }
    if (value instanceof DataView) {
        return [...new Uint8Array(value.buffer, value.byteOffset, value.byteLength)];
    }
    if (Symbol.iterator in value) {
        return [...(value as Iterable<unknown>)];
    }
    // Babylon's vectors, colours and matrices have `asArray`, and flags that are no part of their value.
    const { asArray, getTime } = value as { asArray?(): unknown; getTime?(): number };
    return (asArray ?? getTime) ? [(asArray ?? getTime)?.call(value)] : Object.entries(value);
}
