// Writing null over null changes nothing that could be read later. So while a reference waits in a field, that field has
// a setter, which notes that the game has given the reference up.
import type { Fields } from "../common/fields.js";
import { kindOf } from "./kinds.js";
import { type IWaiting, lastWaitingIn, setWaiting } from "./waiting.js";

/** For each such setter, what makes its field an ordinary one again. That returns false if the object is sealed. */
const releases = new WeakMap<object, () => boolean>();

/** The set that `noteReads` is adding to. */
let reads: Set<unknown> | undefined;

/** Calls `run`, and adds the waiting references whose watched fields that reads to `read`. */
export function noteReads<T>(read: Set<unknown>, run: () => T): T {
    reads = read;
    try {
        return run();
    } finally {
        reads = undefined;
    }
}

/** `setWaiting` for one of the game's objects or lists, which also watches the fields in which references wait. */
export function startWaiting(live: object, waiting: IWaiting | undefined): void {
    setWaiting(live, waiting);
    if (waiting?.slots && kindOf(live).kind !== "map") {
        waiting.slots.forEach((_, key) => isWatched(live, key) || watch(live as Fields, key as string));
        // This notes that they are watched.
        waiting.stillIn(live);
    }
}

/** Makes the watched fields of an object ordinary ones, before a restore writes them. */
export function stopWatching(live: object): void {
    lastWaitingIn(live)?.slots?.forEach((_, key) => releaseOf(live, key)?.());
}

/** Whether a write to this field would be noted. */
export function isWatched(live: object, key: unknown): boolean {
    return releaseOf(live, key) !== undefined;
}

/** The game has written `item` under a key of an object, a list or a `Map`. */
export function noteWrite(live: object, key: unknown, item: unknown): void {
    const waiting = lastWaitingIn(live);
    void (waiting?.slots?.has(key) && setWaiting(live, waiting.afterWrite(key, item)));
}

function releaseOf(live: object, key: unknown): (() => boolean) | undefined {
    const isField = typeof key === "string" || typeof key === "number";
    return releases.get((isField && Object.getOwnPropertyDescriptor(live, key)?.set) || live);
}

/** Calls `onWrite` before the next write to a field. That may be an accessor of the game's, which then gets the reads and writes. */
export function watch(live: Fields, key: string, onWrite = (item: unknown): void => noteWrite(live, key, item)): void {
    const own = Object.getOwnPropertyDescriptor(live, key);
    const behind: Fields = Object.create(Object.getPrototypeOf(live), own ? { [key]: own } : {});
    const receiver = own?.writable ? behind : live;
    const release = (): boolean => (own ? Reflect.defineProperty(live, key, own) : Reflect.deleteProperty(live, key));
    const set = (item: unknown): void => {
        const isOrdinary = release();
        onWrite(item);
        void (isOrdinary ? (live[key] = item) : Reflect.set(behind, key, item, receiver));
    };
    const get = (): unknown => (reads?.add(lastWaitingIn(live)?.slots?.get(key)), Reflect.get(behind, key, receiver));
    releases.set(set, release);
    Reflect.defineProperty(live, key, { get, set, enumerable: own?.enumerable, configurable: true });
}
