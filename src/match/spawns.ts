import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Node } from "@babylonjs/core/node.js";
import { check } from "../common/checks.js";
import type { Life } from "../liveness/life.js";
import { LivenessBehavior } from "../liveness/livenessBehavior.js";
import type { RollbackLoop } from "../liveness/rollbackLoop.js";
import type { ITrackedState } from "../liveness/track.js";
import { Capture, kindOf, Nothing } from "./capture.js";
import type { GameData } from "./gameData.js";
import { NodeState } from "./nodeState.js";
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
    /** What `create` made of its state. */
    readonly built: Capture;
    /** For a node. */
    readonly nodeState?: NodeState;
}

/** Makes the subjects of a match, and rolls back the state that they hold themselves. */
export class Spawns {
    private readonly _bySubject = new WeakMap<object, ISpawn>();

    /** `isNamed` says whether every peer can find a node. */
    public constructor(
        private readonly _loop: RollbackLoop,
        private readonly _data: GameData,
        private readonly _spawners: Record<string, ISpawner>,
        private readonly _isNamed: (node: Node) => boolean,
    ) {}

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

    public init({ spawner, subject, nodeState }: ISpawn, args: unknown): void {
        nodeState?.expectFields();
        this._spawners[spawner].init?.(subject, args);
    }

    private _create(id: string, spawner: string, tick: number, args: unknown): object {
        const { _loop: loop, _spawners: spawners } = this;
        check(Object.hasOwn(spawners, spawner), "spawner", "the name of one of the match's spawners", spawner);
        const outerOwner = loop.trackOwner;
        loop.trackOwner = id;
        try {
            const given = Capture.Of(args, this._data.isArgument);
            const subject = spawners[spawner].create(args);
            check(Object(subject) === subject, "What create returns", "an object", subject);
            const isNode = subject instanceof TransformNode;
            if (isNode && !subject.getBehaviorByName("Liveness")) {
                subject.addBehavior(new LivenessBehavior(loop.liveness), true);
            }
            this._data.subjects.add(subject);
            this._data.checkSubject(subject);
            const nodeState = isNode ? new NodeState(subject, this._data, this._isNamed) : undefined;
            const state = nodeState ?? this._stateOfObject(subject);
            const { root } = state.save();
            const built = root ? this._data.findBuilt(root, given) : Nothing;
            this._bySubject.set(subject, { id, spawner, tick, args: given, subject, built, nodeState });
            loop.track(subject, state);
            return subject;
        } finally {
            loop.trackOwner = outerOwner;
        }
    }

    private _stateOfObject(subject: object): ITrackedState<Capture> {
        return {
            save: kindOf(subject).isGameData ? this._data.watch(subject) : () => Nothing,
            load: (saved) => saved.restore(),
        };
    }
}
