// The objects of Babylon's, other than nodes and assets, whose state is saved when an instance with a `create` holds them.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Observable, Observer } from "@babylonjs/core/Misc/observable.js";
import type { PhysicsCharacterController } from "@babylonjs/core/Physics/v2/characterController.js";
import type { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { spriteEndOf } from "../motion/internals.js";
import { forgetSurroundings } from "../motion/surroundings.js";
import { isNumbers } from "./aspect.js";
import { builtSprites, isRow, type Row, rowOf, writeRow } from "./sprites.js";

/** One class of them. */
export interface IHeldKind<T = never> {
    readonly className: string;
    is(live: object): boolean;
    /** Undefined for one that play has disposed of. */
    read(live: T): unknown;
    /** It passes over a value that does not fit. */
    write(live: T, saved: unknown): void;
    /** Safe to call twice. */
    dispose?(live: T): void;
}

/** The kinds, for one capture or restore. */
export function heldKindsOf(scene: Scene, gui: IHeldKind): IHeldKind[] {
    let observers: Set<unknown> | undefined;
    // An observer's own `remove` leaves no mark on it. A restore asks only once its instances have all been made.
    const isOnScene = (live: object): boolean =>
        (observers ??= new Set(
            Object.values(scene).flatMap((each) => (each instanceof Observable ? each.observers : [])),
        )).has(live);
    const observer: IHeldKind<Observer<unknown>> = {
        className: "Observer",
        is: (live) => live instanceof Observer,
        read: (live) => (live._willBeUnregistered ? undefined : isOnScene(live)),
        write: (live, wasOnScene) => void (wasOnScene === false && isOnScene(live) && live.remove(true)),
        dispose: (live) => live.remove(true),
    };
    return [observer, controller, sprite, gui];
}

const controller: IHeldKind<PhysicsCharacterController> = {
    className: "PhysicsCharacterController",
    is: (live) => "checkSupport" in live,
    read: (live) => [...live.getPosition().asArray(), ...live.getVelocity().asArray()],
    write: (live, saved) => {
        if (isNumbers(saved) && saved.length === 6) {
            live.setPosition(Vector3.FromArray(saved));
            live.setVelocity(Vector3.FromArray(saved, 3));
            forgetSurroundings(live);
        }
    },
};

const sprite: IHeldKind<Sprite> = {
    className: "Sprite",
    is: (live) =>
        "playAnimation" in live && "manager" in live && !builtSprites.get(live.manager as object)?.has(live as Sprite),
    read: (live) => (live.manager.sprites.includes(live) ? rowOf(live) : undefined),
    write: (live, saved) => void (isRow(saved) && (saved as Row)[1] && writeRow(live, saved as Row, spriteEndOf(live))),
    dispose: (live) => void (live.manager.sprites.includes(live) && live.dispose()),
};
