import { expect, test } from "@jest/globals";
import { Continuity, MemoryStore, ReadyCheck } from "babylon-continuity";
import { LoadingOverlay, LobbyPanel, SlotScreen } from "babylon-continuity/gui";
import { createBox, createScene, render, settle } from "../support/scene.js";

test("under NullEngine the screens keep their state and draw nothing", async () => {
    const scene = createScene({ physics: false });
    const maps = { slow: () => new Promise<never>(() => {}) };
    const game = new Continuity(scene, {
        gameId: "screens",
        store: new MemoryStore(),
        maps,
        thumbnails: { kinds: [] },
    });
    const issues = [];
    game.onIssueObservable.add((issue) => issues.push(issue));
    const player = game.players.add({ id: "p1", pawn: createBox(scene, "hero") });
    const check = new ReadyCheck({ players: game.players });
    const [overlay, panel, menu] = [new LoadingOverlay(game), new LobbyPanel(game, check), new SlotScreen(game)];
    menu.toggle();
    void game.startNewGameAsync({ map: "slow" });
    await settle();
    render(scene, 2);
    expect([overlay.isVisible, panel.isOpen, menu.isOpen, scene.layers.length]).toEqual([true, true, true, 0]);

    menu.toggle();
    expect(player.isMoveInputIgnored).toBe(true);
    check.setReady("p1");
    expect([panel.isOpen, menu.isOpen, player.isMoveInputIgnored]).toEqual([false, false, false]);
    expect(issues).toEqual([]);
});
