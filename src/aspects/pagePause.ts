// Many games stop their particles and animations in a `visibilitychange` listener, and start them again as the page is
// shown. A page that loads a save from that time gets no such event, so the save has these as they played before.
import type { Scene } from "@babylonjs/core/scene.js";
import { isSameData } from "../values/storedData.js";

/** Each thing of a scene that plays, with what its aspect reads. */
export type ReadPlaying = (scene: Scene) => Iterable<readonly [target: object, value: unknown]>;

/** While the page is hidden: what the game's listeners have stopped or paused, as it was before. */
export const pausedWithPage = new Map<object, unknown>();

/** Fills `pausedWithPage` for a scene, until that is disposed. The result makes it forget the present pause. */
export function watchPagePause(scene: Scene, readers: readonly ReadPlaying[]): () => void {
    const listening = new AbortController();
    const readAll = (): Map<object, unknown> => new Map(readers.flatMap((read) => [...read(scene)]));
    let before = new Map<object, unknown>();
    const forget = (): void => {
        before.forEach((_, target) => pausedWithPage.delete(target));
        before.clear();
    };
    const onFirst = (): void => {
        forget();
        before = document.visibilityState === "hidden" ? readAll() : before;
        before.forEach((value, target) => pausedWithPage.set(target, value));
    };
    const onLast = (): void =>
        readAll().forEach((value, target) => isSameData(value, before.get(target)) && pausedWithPage.delete(target));
    // The event comes to the window before the document's listeners, and again after them.
    globalThis.window?.addEventListener?.("visibilitychange", onFirst, { signal: listening.signal, capture: true });
    globalThis.window?.addEventListener?.("visibilitychange", onLast, { signal: listening.signal });
    scene.onDisposeObservable.add(() => (listening.abort(), forget()));
    return forget;
}
