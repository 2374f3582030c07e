// A game turns a behaviour off by removing the observer in one of its fields, as when the hero dies. No save can hold an
// observer, but it can say which of the built ones were removed, and a load can add the same one again.
import { type Observable, Observer } from "@babylonjs/core/Misc/observable.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import type { Built, BuiltValue } from "../values/built.js";
import { pathOf } from "../values/contents.js";
import { textOf } from "../values/identity.js";

/** A field that was built with an observer of the scene or the engine. */
interface ISlot {
    /** A `create` may make it anew. */
    holder(): Built | undefined;
    readonly key: string;
    readonly path: string;
    readonly observable: Observable<unknown>;
    readonly code: number;
    readonly isOnce: boolean;
}

/** The observers in the fields of a `state`'s built objects. */
export class FieldObservers {
    private readonly _slots: ISlot[] = [];
    private readonly _instances: readonly Built[];
    /** What those had in their fields as a restore began. */
    private _before: Observer<unknown>[] = [];

    public constructor(value: BuiltValue | undefined, scene: Scene) {
        const all = value?.all ?? [];
        this._instances = all.filter(({ kind, holder }) => kind === "instance" || !holder);

        for (const { live, holder, key } of all) {
            if (live instanceof Observer && holder?.keys.includes(key as string)) {
                const own = [scene, scene.getEngine()].flatMap((each): unknown[] => Object.values(each));
                const observable = (own as Observable<unknown>[]).find((each) => isOn(live, each));
                const steps = pathOf(holder);
                const [path, find] = [[...steps, key].join("."), () => value!.at(steps) as Built | undefined];
                const [code, isOnce] = [textOf(live.callback), live.unregisterOnNextCall];
                void (
                    observable && this._slots.push({ holder: find, key: key as string, path, observable, code, isOnce })
                );
            }
        }
    }

    /** Whether no field was built with one. */
    public get isEmpty(): boolean {
        return this._slots.length === 0;
    }

    /** What a save holds: the paths of the fields whose observer is removed. */
    public read(): string[] {
        return this._slots.filter((slot) => !isOn(observerIn(slot), slot.observable)).map(({ path }) => path);
    }

    /** The inverse, once the state has its fields. One that play has put there counts if it has the built one's code. */
    public write(removed: unknown): void {
        const paths = new Set(Array.isArray(removed) ? removed : []);
        for (const slot of this._slots) {
            const observer = observerIn(slot);
            if (observer && paths.has(slot.path)) {
                slot.observable.remove(observer);
            } else if (observer && !isOn(observer, slot.observable) && textOf(observer.callback) === slot.code) {
                addAgain(observer, slot);
            }
        }
    }

    /** Whether a field of a built instance holds an observer now. */
    public has(observer: object): boolean {
        return this._instances.some(({ live }) => Object.values(live).includes(observer));
    }

    public beforeRestore(): void {
        this._before = this._held();
    }

    /** Removes the observers that the restore has taken out of their fields, since the game no longer can. */
    public afterRestore(): void {
        const kept = new Set(this._before.length > 0 ? this._held() : []);
        this._before.splice(0).forEach((observer) => kept.has(observer) || observer.remove(true));
    }

    private _held(): Observer<unknown>[] {
        return this._instances.flatMap(({ live }) => Object.values(live).filter((item) => item instanceof Observer));
    }
}

function observerIn({ holder, key }: ISlot): Observer<unknown> | undefined {
    const item = (holder()?.live as Fields | undefined)?.[key];
    return item instanceof Observer ? item : undefined;
}

function isOn(observer: Observer<unknown> | undefined, observable: Observable<unknown> | undefined): boolean {
    return !!observer && !observer._willBeUnregistered && !!observable?.observers?.includes(observer);
}

/** It is the same object, since the game's closures may hold it to remove it by. */
function addAgain(observer: Observer<unknown>, { observable, isOnce }: ISlot): void {
    const _remove = (): unknown => observable.remove(observer);
    Object.assign(observer, { _willBeUnregistered: false, unregisterOnNextCall: isOnce, _remove });
    const add = (): unknown => observer._willBeUnregistered || observable.observers.push(observer);
    // Babylon takes a removed observer off its list in a timer, which may be still to come.
    void (observable.observers.includes(observer) ? setOwnTimeout(() => isOn(observer, observable) || add()) : add());
}
