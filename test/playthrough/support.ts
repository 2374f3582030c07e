import { registered } from "../saves/support.js";
import { createGame, ok } from "../support/game.js";

/** A game whose progress is one number. */
export function createProgress(options = {}) {
    const session = createGame(options);
    const state = registered(session.saves, "progress", { step: 0 });
    return {
        ...session,
        state,
        /** Sets the step, and returns the saves. */
        at: (step) => ((state.step = step), session.saves),
        /** The step after a load that must succeed. */
        stepAfter: async (load) => (await ok(load), state.step),
    };
}
