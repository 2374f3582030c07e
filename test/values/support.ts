import { createGame, ok } from "../support/game.js";

/**
 * Registers `build()` as a state, lets `play` change it, saves, and loads that in a new game whose state is
 * `rebuild()`. Returns the new game with that state.
 */
export async function reload({ build, play = (_) => {}, rebuild = build, fields, types, later = {} }: any) {
    const first = createGame({ types });
    const saved = build();
    first.saves.register({ id: "it", state: saved, fields });
    play(saved);
    await ok(first.saves.saveAsync("a"));
    const second = createGame({ store: first.store, types, ...later });
    const state = rebuild();
    second.saves.register({ id: "it", state, fields });
    const { issues } = await ok(second.saves.loadAsync("a"));
    return { ...second, state, issues, saveIssues: first.issues };
}
