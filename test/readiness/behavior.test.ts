import { expect, test } from "@jest/globals";
import { ReadinessBehavior, ReadyCheck } from "babylon-continuity";
import { createBox, createScene } from "../support/scene.js";
import { createSource } from "./support.js";

const createNode = () => createBox(createScene({ physics: false }), "plate");

test("a node is a participant, by its own id, while the behavior is on it", () => {
    const check = new ReadyCheck();
    const node = createNode();
    const behavior = new ReadinessBehavior(check);
    node.addBehavior(behavior);
    expect([check.participants, node.getBehaviorByName("Readiness")]).toEqual([["plate"], behavior]);
    behavior.isReady = true;
    expect([behavior.isReady, check.hasExecuted]).toEqual([true, true]);
    node.removeBehavior(behavior);
    behavior.isReady = true;
    expect([check.participants, behavior.isReady]).toEqual([[], false]);
});

test("it stays through a reset, unready, and goes when its node is disposed", () => {
    const check = new ReadyCheck();
    const node = createNode();
    const behavior = new ReadinessBehavior(check, "p1");
    node.addBehavior(behavior);
    behavior.isReady = true;
    check.reset();
    expect([check.participants, behavior.isReady]).toEqual([["p1"], false]);
    node.dispose();
    check.reset();
    expect(check.participants).toEqual([]);
});

test("it works at once while the scene is loading", () => {
    const check = new ReadyCheck();
    const node = createNode();
    node.getScene().addPendingData("a texture");
    const behavior = new ReadinessBehavior(check);
    node.addBehavior(behavior);
    behavior.isReady = true;
    expect(check.isParticipantReady("plate")).toBe(true);
});

test("a player whose pawn goes stays a participant while it is in the check's source", () => {
    const players = createSource("p1");
    const check = new ReadyCheck({ players });
    const node = createNode();
    node.addBehavior(new ReadinessBehavior(check, "p1"));
    node.dispose();
    expect(check.participants).toEqual(["p1"]);
    players.remove("p1");
    expect(check.participants).toEqual([]);
});

test("bad arguments are named", () => {
    expect(() => new ReadinessBehavior(undefined as any)).toThrow("check must be a ReadyCheck");
    expect(() => new ReadinessBehavior(new ReadyCheck(), "")).toThrow("participantId must be");
});
