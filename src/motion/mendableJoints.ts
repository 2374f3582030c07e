// Joints that can be made whole again after the game has disabled them, or disposed of them or of one of their bodies.
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import type { PhysicsConstraint } from "@babylonjs/core/Physics/v2/physicsConstraint.js";
import { shadow } from "./adapter.js";
import { isUsable } from "./havok.js";
import { constraintOfJoint, dataOf, type Havok, havokOfBody, type IInstance, jointIdsOf } from "./internals.js";

const AxisSettings = ["Friction", "MotorType", "MotorTarget", "MotorMaxForce", "Mode", "MinLimit", "MaxLimit"];
const Axes = ["LINEAR_X", "LINEAR_Y", "LINEAR_Z", "ANGULAR_X", "ANGULAR_Y", "ANGULAR_Z", "LINEAR_DISTANCE"];

const None: readonly never[] = [];
const lists = new WeakMap<Havok, JointList>();

/** One joint between two bodies. */
export class Joint {
    /** Whether some content is built with it. Only such a joint is remembered once it is disposed of. */
    public isBuilt = false;
    /** While it is disposed of: what makes it again. */
    public remake: (() => void) | undefined;
    /** Whether one of its bodies was disposed of since it was last whole. */
    public hasLostBody = false;

    /** `constraint` is unknown for a joint that was made before the list. */
    public constructor(
        private readonly _havok: Havok,
        public id: bigint,
        public readonly ends: readonly IInstance[],
        public readonly constraint?: PhysicsConstraint,
    ) {}

    /** Whether it holds its bodies together. */
    public get isWhole(): boolean {
        return !this.remake && !this.hasLostBody && isEnabled(this._havok, this.id);
    }

    /** Breaks or mends it. It stays broken while one of its bodies is gone. */
    public set isWhole(isWhole: boolean) {
        if (isWhole === this.isWhole || !this.ends.every(({ body }) => isUsable(body))) {
            return;
        }
        const { plugin, native, joints } = this._havok;
        if (this.remake) {
            this.remake();
        } else if (this.hasLostBody) {
            const [parent, child] = this.ends.map(({ body, index }) => dataOf(body)[index].hpBodyId);
            native.HP_Constraint_SetParentBody([this.id], parent);
            native.HP_Constraint_SetChildBody([this.id], child);
            joints.set(this.id, [parent[0], child[0]]);
        }
        this.remake = undefined;
        this.hasLostBody = false;
        plugin.setEnabled(constraintOfJoint(this.id), isWhole);
    }
}

/** The joints of a body, oldest first. The first call for a plugin starts to watch it. */
export function jointsOf(body: PhysicsBody): readonly Joint[] {
    const havok = havokOfBody(body);
    return (lists.get(havok) ?? lists.set(havok, new JointList(havok)).get(havok)!).byBody.get(body) ?? None;
}

class JointList {
    public readonly byBody = new WeakMap<PhysicsBody, Joint[]>();
    private readonly _byId = new Map<bigint, Joint>();
    /** The joint that is being made again. */
    private _remade: Joint | undefined;
    private _spareBodies: [bigint][] | undefined;

    public constructor(private readonly _havok: Havok) {
        const { plugin, joints } = _havok;
        // Babylon's list has the disposed joints too, which look disabled.
        [...joints.keys()].filter((id) => isEnabled(_havok, id)).forEach((id) => this._add(id));
        const { initConstraint, setEnabled, disposeConstraint, removeBody } = plugin;
        shadow(plugin, {
            initConstraint: (constraint, ...rest) => {
                const count = jointIdsOf(constraint).length;
                initConstraint.call(plugin, constraint, ...rest);
                jointIdsOf(constraint)
                    .slice(count)
                    .forEach((id) => this._add(id, constraint));
            },
            setEnabled: (constraint, isEnabled) => {
                setEnabled.call(plugin, constraint, isEnabled);
                jointIdsOf(constraint).forEach((id) => this._byId.has(id) || this._add(id));
            },
            disposeConstraint: (constraint) => {
                jointIdsOf(constraint).forEach((id) => this._noteDisposal(id, constraint));
                disposeConstraint.call(plugin, constraint);
            },
            removeBody: (body) => {
                for (const joint of this.byBody.get(body) ?? []) {
                    joint.hasLostBody = true;
                    if (!joint.isBuilt || body.transformNode.isDisposed()) {
                        this._forget(joint);
                    } else if (!joint.remake) {
                        this._detach(joint);
                    }
                }
                removeBody.call(plugin, body);
            },
        });
    }

    private _add(id: bigint, constraint?: PhysicsConstraint): Joint | undefined {
        const ends = this._havok.joints.get(id)?.flatMap((end) => this._havok.instanceOf(end) ?? []) ?? [];
        if (ends.length < 2) {
            return undefined;
        }
        const joint = this._remade ?? new Joint(this._havok, id, ends, constraint);
        joint.id = id;
        this._byId.set(id, joint);
        for (const body of this._remade ? [] : new Set(ends.map((end) => end.body))) {
            this.byBody.set(body, [...(this.byBody.get(body) ?? []), joint]);
        }
        return joint;
    }

    /** Havok reads a joint's old body when it is given a new one, so meanwhile it has two that are never freed. */
    private _detach({ id }: Joint): void {
        const { native } = this._havok;
        const [parent, child] = (this._spareBodies ??= [native.HP_Body_Create()[1], native.HP_Body_Create()[1]]);
        native.HP_Constraint_SetEnabled([id], 0);
        native.HP_Constraint_SetParentBody([id], parent);
        native.HP_Constraint_SetChildBody([id], child);
    }

    private _forget(joint: Joint): void {
        if (this._byId.get(joint.id) === joint) {
            this._byId.delete(joint.id);
        }
        for (const { body } of joint.ends) {
            this.byBody.set(body, this.byBody.get(body)?.filter((each) => each !== joint) ?? []);
        }
    }

    private _noteDisposal(id: bigint, constraint: PhysicsConstraint): void {
        const joint = this._byId.get(id);
        if (!joint?.isBuilt) {
            return joint && this._forget(joint);
        }
        const applySettings = readSettings(this._havok, id);
        this._byId.delete(id);
        joint.remake = () => {
            const [parent, child] = joint.ends;
            this._remade = joint;
            try {
                parent.body.addConstraint(child.body, constraint, parent.index, child.index);
            } finally {
                this._remade = undefined;
            }
            applySettings(joint.id);
        };
    }
}

/** Reads what a game can set on a joint after it has made it. The result gives that to another joint. */
function readSettings({ native }: Havok, id: bigint): (other: bigint) => void {
    // Babylon's own `getAxisMotorTarget` throws.
    const calls = native as unknown as Record<string, (...args: unknown[]) => unknown[]>;
    const axes = Axes.map((name) => (native.ConstraintAxis as unknown as Record<string, unknown>)[name]);
    const settings = [
        { name: "CollisionsEnabled", args: [] },
        ...axes.flatMap((axis) => AxisSettings.map((name) => ({ name: `Axis${name}`, args: [axis] }))),
    ];
    const readAll = (joint: bigint): unknown[] =>
        settings.map(({ name, args }) => calls[`HP_Constraint_Get${name}`]([joint], ...args)[1]);
    const values = readAll(id);
    return (other) =>
        readAll(other).forEach((value, at) => {
            if (value !== values[at]) {
                calls[`HP_Constraint_Set${settings[at].name}`]([other], ...settings[at].args, values[at]);
            }
        });
}

function isEnabled({ native }: Havok, id: bigint): boolean {
    return Boolean(native.HP_Constraint_GetEnabled([id])[1]);
}
