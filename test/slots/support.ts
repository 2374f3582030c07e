import { Observable } from "@babylonjs/core/Misc/observable.js";
import { afterEach, expect } from "@jest/globals";
import { Continuity, MemoryStore } from "babylon-continuity";
import { Slots } from "../../src/slots/slots.js";
import { createScene, record, settle } from "../support/scene.js";

export { codesOf } from "../support/game.js";

const games: Continuity[] = [];

afterEach(() => games.splice(0).forEach((game) => game.dispose()));

/** A memory store whose calls a test can watch, hold up or break, and whose copies it can change. */
export class TestStore extends MemoryStore {
    public calls: { method: string; key: string; maxBytes?: number }[] = [];
    /** Runs around every call; `proceed` makes the real one. */
    public intercept = (_call: TestStore["calls"][0], proceed: () => Promise<any>): Promise<any> => proceed();

    public override listAsync = (key) => this._call({ method: "list", key }, () => super.listAsync(key));
    public override deleteAsync = (key) => this._call({ method: "delete", key }, () => super.deleteAsync(key));
    public override readAsync = (key, maxBytes?) =>
        this._call({ method: "read", key, maxBytes }, () => super.readAsync(key, maxBytes));
    public override createAsync = (key, bytes) =>
        this._call({ method: "create", key }, () => super.createAsync(key, bytes));

    /** The keys of a slot's copies, oldest first. */
    public async copiesOf(slot: string) {
        return (await super.listAsync("")).filter((key) => key.includes(`/${slot}@`)).sort();
    }

    /** Replaces the copy of `slot` at `index`, where -1 is the newest. */
    public async change(slot: string, index: number, edit: (bytes: Uint8Array) => Uint8Array) {
        const key = (await this.copiesOf(slot)).at(index)!;
        const bytes = edit((await super.readAsync(key))!);
        await super.deleteAsync(key);
        await super.createAsync(key, bytes);
    }

    /** Holds up the first call that matches. `reached` resolves when it has come. */
    public holdUp(matches: (call: TestStore["calls"][0]) => boolean) {
        let release!: () => void;
        const released = new Promise<void>((resolve) => (release = resolve));
        const reached = new Promise<void>((resolve) => {
            this.intercept = (call, proceed) => {
                if (!matches(call)) {
                    return proceed();
                }
                this.intercept = (_, next) => next();
                resolve();
                return released.then(proceed);
            };
        });
        return { reached, release };
    }

    /** Everything that it holds, for comparing. */
    public async contents() {
        const keys = (await super.listAsync("")).sort();
        return Promise.all(keys.map(async (key) => [key, (await super.readAsync(key))!.join()]));
    }

    private _call(call, proceed) {
        this.calls.push(call);
        return this.intercept(call, proceed);
    }
}

const flip = (at: number) => (bytes: Uint8Array) => bytes.fill(bytes.at(at)! ^ 1, at, at + 1 || undefined);
export const spoilBody = flip(-1);
export const spoilFront = flip(60);

/** A game that saves `state`, and `quests` in a group, once it has seen what the store holds. */
export async function startGame(store, options = {}, beforeGame = () => {}) {
    const scene = createScene({ physics: false });
    beforeGame();
    const game = new Continuity(scene, { gameId: "game", store, thumbnails: { kinds: [] }, ...options });
    games.push(game);
    const saves: any = game.saves;
    const issues = record(game.onIssueObservable);
    const state: any = { gold: 0 };
    const quests: any = { done: 0 };
    saves.register({ id: "state", state });
    saves.register({ id: "quests", group: "quests", state: quests });
    await settle();
    return {
        game,
        saves,
        state,
        quests,
        issues,
        /** Adds 16 ms of play time for each frame. */
        play: (frames: number) => Array.from({ length: frames }, () => scene.render()),
        /** Saves `gold` to a slot, and expects that to work. */
        async save(slot: string, gold: number) {
            state.gold = gold;
            return expectOk(await saves.saveAsync(slot));
        },
        /** The gold that a slot loads with, or the status of the failure. */
        async load(slot: string) {
            const result = await saves.loadAsync(slot);
            return result.ok ? state.gold : result.status;
        },
        slots: async () => expectOk(await saves.listAsync()).slots.map(({ slot }) => slot),
    };
}

/** Slots with no game around them: under `NullEngine` no save of a game waits for a picture. */
export function createSlots(store) {
    const host = { gameId: "game", version: 1, backups: 1, autosaveSlots: 3, profile: "default", store };
    return new Slots({
        ...host,
        storeTimeoutMs: 30_000,
        renames: { maps: new Map() },
        report() {},
        changed: new Observable(),
        combine: (_, newer) => newer,
        onSlotChanged() {},
    });
}

/** A picture whose frame never comes. */
export function createLatePicture() {
    const skipped = { picture: null, issue: { code: "thumbnailSkipped", message: "flushed" } };
    const picture: any = { takeNow: () => skipped };
    picture.outcome = new Promise((resolve) => (picture.skipPicture = () => resolve(skipped)));
    return picture;
}

export function expectOk(result) {
    expect(result.ok ? "success" : `${result.status}: ${result.message}`).toBe("success");
    return result;
}

/** Copies every blob that `to` lacks, as a sync service does. */
export async function merge(from: MemoryStore, to: MemoryStore) {
    for (const key of await from.listAsync("")) {
        await to.createAsync(key, (await from.readAsync(key))!);
    }
}
