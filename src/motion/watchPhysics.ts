import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import { listen } from "../common/listen.js";
import { trackContacts } from "./contacts.js";
import { havokOf } from "./internals.js";
import { trackJoints } from "./joints.js";

/**
 * Keeps track of a scene's contacts and joints from now on, or from when it gets physics. Disposing ends only the wait
 * for that. Call it as early as possible, since an exit can be reported only for an entry that was seen.
 */
export function watchPhysics(scene: Scene): IDisposable {
    const start = (): boolean => {
        const havok = havokOf(scene);
        return Boolean(havok && trackContacts(havok) && trackJoints(havok));
    };
    if (start()) {
        return { dispose: () => {} };
    }
    const listener: IDisposable = listen(scene.onBeforeAnimationsObservable, () => start() && listener.dispose());
    return listener;
}
