import { expect, test } from "@jest/globals";
import { codesOf, expectOk, startGame, TestStore } from "./support.js";

const faults = {
    "is refused": { isDone: false, isFatal: false },
    "is done but reports failure": { isDone: true, isFatal: false },
    "and all later ones fail, as in a crash": { isDone: false, isFatal: true },
    "is done and the rest fail, as in a crash": { isDone: true, isFatal: true },
};

/** Before each the slot holds gold 3 and quests 0, over two backups; `after` is what it holds on success. */
const operations = {
    "a save and its prune": { run: ({ saves }) => saves.saveAsync("Checkpoint"), after: [4, 1] },
    "a checkpoint": { run: ({ saves }) => saves.checkpointAsync(), after: [4, 1] },
    "a part save": {
        run: ({ saves }) => saves.saveAsync("Checkpoint", { scope: { groups: ["quests"] } }),
        after: [3, 1],
    },
    "an import": { run: ({ saves }, file) => saves.importAsync("Checkpoint", file), after: [1, 0] },
    "a delete": { run: ({ saves }) => saves.deleteAsync("Checkpoint"), after: ["notFound", 0] },
};

const cases = Object.keys(operations).flatMap((operation) => Object.keys(faults).map((fault) => [operation, fault]));

test.each(cases)("%s loses nothing when any one store call %s", async (operation, fault) => {
    const { run, after } = operations[operation];
    const { isDone, isFatal } = faults[fault];
    const failedMethods = new Set();
    for (let failAt = 0; ; failAt++) {
        const store = new TestStore();
        const earlier = await startGame(store, { saves: { backups: 2 } });
        // A checkpoint replaces no manual save.
        const saveEarlier = async (gold) => (
            (earlier.state.gold = gold),
            expectOk(await earlier.saves.checkpointAsync())
        );
        await saveEarlier(1);
        const { bytes } = await earlier.saves.exportAsync("Checkpoint");
        await saveEarlier(2);
        await saveEarlier(3);
        const player = await startGame(store);
        // Only a full load goes on with a playthrough, and a checkpoint replaces no other playthrough's.
        const scope = operation === "a checkpoint" ? undefined : { world: true };
        expectOk(await player.saves.loadAsync("Checkpoint", { scope }));
        // A load prunes its slot after its result, and a listing waits for that.
        expectOk(await player.saves.listAsync());
        [player.state.gold, player.quests.done] = [4, 1];

        let index = 0;
        store.intercept = async ({ method }, proceed) => {
            const at = index++;
            if (at < failAt || (at > failAt && !isFatal)) {
                return proceed();
            }
            failedMethods.add(method);
            await (at === failAt && isDone && proceed());
            throw new Error("injected");
        };
        const result = await run(player, bytes);
        store.intercept = (_, proceed) => proceed();

        const storedCount = (await store.copiesOf("Checkpoint")).length;
        const reader = await startGame(store);
        const found = [await reader.load("Checkpoint"), reader.quests.done];
        expect(result.ok ? [after] : [after, [3, 0]]).toContainEqual(found);
        expect(codesOf(reader)).toEqual([]);
        await player.save("Checkpoint", 5);
        expect([await reader.load("Checkpoint"), (await store.copiesOf("Checkpoint")).length <= 2]).toEqual([5, true]);
        if (index <= failAt) {
            break;
        }
        if (result.ok && result.issues.length === 0) {
            // Only the front of the new copy could not be read back, and the prune did not need it.
            expect(storedCount).toBe(2);
            continue;
        }
        expect(result.ok ? codesOf(result) : [result.status]).toEqual([result.ok ? "pruneFailed" : "storageFailed"]);
        expect((result.ok ? result.issues[0] : result).message).toContain("injected");
    }
    const methods = operation === "a delete" ? ["delete", "list"] : ["create", "delete", "list", "read"];
    expect([...failedMethods].sort()).toEqual(methods);
});

test("a full store gives storageFull, and deletes nothing to make room", async () => {
    const store = new TestStore();
    const { saves, save } = await startGame(store);
    await save("a", 1);
    await save("a", 2);
    const before = await store.contents();
    store.intercept = ({ method }, proceed) =>
        method === "create" ? Promise.reject(new DOMException("", "QuotaExceededError")) : proceed();
    const result = await saves.saveAsync("a");
    expect(result).toMatchObject({ status: "storageFull", message: expect.stringContaining("full") });
    expect(await store.contents()).toEqual(before);
});

test("a store that throws at once, from the start, fails every call, and works once it has recovered", async () => {
    const store = new TestStore();
    await (await startGame(store)).save("a", 1);
    store.intercept = () => {
        throw new Error("offline");
    };
    const { saves } = await startGame(store);
    const finished: any[] = [];
    saves.onSaveFinishedObservable.add(({ slot }) => finished.push(slot));
    const calls = ["autosaveAsync", "listAsync", "readProfileAsync", "writeProfileAsync"].map((name) => saves[name]());
    calls.push(...["saveAsync", "loadAsync", "deleteAsync", "exportAsync"].map((name) => saves[name]("a")));
    expect((await Promise.all(calls)).map(({ status }) => status)).toEqual(Array(8).fill("storageFailed"));
    expect(finished).toEqual(["Autosave 1", "a"]);
    store.intercept = (_, proceed) => proceed();
    expectOk(await saves.loadLatestAsync());
    expectOk(await saves.autosaveAsync());
});
