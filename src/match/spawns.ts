import { Quaternion } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import { check } from "../common/checks.js";
import { isEngineObject } from "../liveness/engineObjects.js";
import type { Life } from "../liveness/life.js";
import { LivenessBehavior } from "../liveness/livenessBehavior.js";
import type { RollbackLoop } from "../liveness/rollbackLoop.js";
import type { ITrackedState } from "../liveness/track.js";
import { Capture, kindOf } from "./capture.js";
import type { ISpawner } from "./options.js";

/** What it takes to make a subject again. */
export interface ISpawn {
    /** Its key in the tracker. */
    readonly id: string;
    readonly spawner: string;
    readonly tick: number;
    readonly args: Capture;
    readonly subject: object;
    /** It outlasts the subject, which the game's state may still hold. */
    life?: Life;
    /** Its own state when `create` returned. */
    readonly built: Capture;
}

const Nothing = new Capture(null);

/** Makes the subjects of a match, and rolls back the state that they hold themselves. */
export class Spawns {
    private readonly _bySubject = new WeakMap<object, ISpawn>();

    /** `isNamed` says whether every peer can find a node. */
    public constructor(
        private readonly _loop: RollbackLoop,
        private readonly _spawners: Record<string, ISpawner>,
        private readonly _isNamed: (node: Node) => boolean,
    ) {}

    /** Whether a capture enters an object. A subject has a history of its own, and a class may lead to the whole game. */
    public readonly isData = (value: object): boolean => kindOf(value).isPlainData && !this._bySubject.has(value);

    public of(subject: unknown): ISpawn | undefined {
        return this._bySubject.get(subject as object);
    }

    /** Claims the subject of `id`, which `create` builds the first time. Call `init` afterwards. */
    public claim(id: string, spawner: string, tick: number, args: unknown): ISpawn {
        const { liveness } = this._loop;
        const create = (): object => this._create(id, spawner, tick, args);
        const spawn = this.of(liveness.predictSpawn(id, tick, { create, init: () => {} }))!;
        spawn.life = liveness.lifeOf(spawn.subject);
        return spawn;
    }

    public init({ spawner, subject }: ISpawn, args: unknown): void {
        this._spawners[spawner].init?.(subject, args);
    }

    private _create(id: string, spawner: string, tick: number, args: unknown): object {
        const { _loop: loop, _spawners: spawners } = this;
        check(Object.hasOwn(spawners, spawner), "spawner", "the name of one of the match's spawners", spawner);
        const outerOwner = loop.trackOwner;
        loop.trackOwner = id;
        try {
            const given = Capture.Of(args, this.isData);
            const subject = spawners[spawner].create(args);
            check(Object(subject) === subject, "What create returns", "an object", subject);
            const isNode = subject instanceof TransformNode;
            if (isNode && !subject.getBehaviorByName("Liveness")) {
                subject.addBehavior(new LivenessBehavior(loop.liveness), true);
            }
            const state = isNode ? this._stateOfNode(subject) : this._stateOfObject(subject);
            this._bySubject.set(subject, { id, spawner, tick, args: given, subject, built: state.save() });
            loop.track(subject, state);
            return subject;
        } finally {
            loop.trackOwner = outerOwner;
        }
    }

    private _stateOfObject(subject: object): ITrackedState<Capture> {
        const isEntered = !isEngineObject(subject);
        return {
            save: () => (isEntered ? Capture.Of(subject, this.isData, true) : Nothing),
            load: (saved) => saved.restore(),
        };
    }

    /** Its `metadata`, which may be an instance of a class, and its parent and pose unless a body has those rolled back. */
    private _stateOfNode(node: TransformNode): ITrackedState<Capture> {
        const hasPlace = !node.physicsBody;
        const enters = (value: object): boolean =>
            this.isData(value) || (value === node.metadata && kindOf(value).isGameData && !this.of(value));
        // Only this peer can go back to such a parent. A late joiner has the one that `init` gives.
        const unnamedParents = new WeakMap<Capture, Node>();
        return {
            save: () => {
                const { metadata, parent, position: p, scaling: s } = node;
                if (!hasPlace) {
                    return metadata === null ? Nothing : Capture.Of([metadata], enters);
                }
                const turn = (node.rotationQuaternion ?? node.rotation).asArray();
                const named = parent && !this._isNamed(parent) ? undefined : parent;
                const capture = Capture.Of([metadata, named, p.x, p.y, p.z, s.x, s.y, s.z, ...turn], enters);
                if (named === undefined) {
                    unnamedParents.set(capture, parent!);
                }
                return capture;
            },
            load: (saved) => {
                const [metadata = null, parent = unnamedParents.get(saved), ...place] = (saved.restore() ?? []) as [
                    unknown,
                    Node | null | undefined,
                    ...number[],
                ];
                node.metadata = metadata;
                if (hasPlace) {
                    node.parent = parent === undefined || parent?.isDisposed() ? node.parent : parent;
                    node.position.fromArray(place);
                    node.scaling.fromArray(place, 3);
                    node.rotationQuaternion =
                        place.length === 10 ? (node.rotationQuaternion ?? new Quaternion()) : null;
                    (node.rotationQuaternion ?? node.rotation).fromArray(place, 6);
                }
            },
        };
    }
}
