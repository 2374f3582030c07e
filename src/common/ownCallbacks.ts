/** The callbacks of the library's own timers and observers, which a save must not take for the game's. */
export const ownCallbacks = new WeakSet<object>();

/** `setTimeout` for the library's own work. */
export function setOwnTimeout(callback: () => void, delayMs?: number): ReturnType<typeof setTimeout> {
    ownCallbacks.add(callback);
    return setTimeout(callback, delayMs);
}
