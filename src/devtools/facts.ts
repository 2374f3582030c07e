// What the pane says about a game, as rows of text. It is all that the pane knows of the core, and it changes nothing.
import type { Node } from "@babylonjs/core/node.js";
import { messageOf } from "../common/issues.js";
import type { ISection } from "../common/records.js";
import { Call } from "../flows/call.js";
import { captureWhole } from "../flows/save.js";
import { encodeSave } from "../format/saveFile.js";
import type { ISeal } from "../format/seal.js";
import type { Steps } from "../format/steps.js";
import { testCells, testOwnCell } from "../hold/groundTests.js";
import type { HoldBehavior } from "../hold/holdBehavior.js";
import { recordViewOf } from "../inspect/readSave.js";
import { AtRest } from "../motion/bodyAdapter.js";
import { isHelperNode } from "../motion/helperNodes.js";
import type { Continuity } from "../plugin/continuity.js";
import { runtimeOf } from "../plugin/link.js";
import type { IClosedWorld } from "../state/builds.js";
import { changesOf } from "../state/builtState.js";
import { entries } from "../state/entry.js";
import { describeOwner, metadataOf } from "../state/metadata.js";
import { type Row, textOf } from "./parts.js";

/** Whether a node is saved, under which id and owner, and what of it is not as it was built. */
export function describeNode(game: Continuity, node: Node): Row[] {
    const { world, worldParts } = runtimeOf(game);
    const capture = worldParts.state.beginCapture("lenient", () => {});
    const entry = entries.get(node);
    const player = [...game.players].find(({ pawn, camera }) => pawn === node || camera === node);
    const role: Row[] = player ? [["Player", `The ${player.pawn === node ? "pawn" : "camera"} of "${player.id}"`]] : [];
    const hold = node.getBehaviorByName("Hold") as HoldBehavior | null;
    const held: Row[] = hold?.isHeld ? [["Held", `for ${hold.holdReasons.join(", ")}`]] : [];
    if (!entry?.owner) {
        return player
            ? [["Saved", "with its player"], ...role]
            : [...whyNoRecord(node, world.registry.closedWorld), ...held];
    }
    const changes = changesOf(entry, capture.record(entry));
    const view = changes && recordViewOf(changes);
    // A record has a whole transform and velocity, also when only a part of them has changed.
    const { transform, velocity } = entry.initial;
    const built = changes && recordViewOf({ ...changes, transform, velocity: velocity ?? AtRest });
    const isAsBuilt = (name: string, value: unknown): boolean =>
        /^(position|rotation|rotationQuaternion|scaling|\w+Velocity)$/.test(name)
            ? String(value) === String(built?.[name as "position"])
            : value === entry.initial[name as "isEnabled"];
    const changed = Object.entries({ ...view, ...(view?.extra?.aspects as object | undefined) }).filter(
        ([name, value]) => !/^(id|part|extra)$/.test(name) && !isAsBuilt(name, value),
    );
    return [
        ["Saved", `as "${entry.id}", by ${describeOwner(entry.owner.metadata)}`],
        ...role,
        ...held,
        ["Since it was built", changed.length > 0 ? "play has changed:" : "nothing has changed."],
        ...changed.map(([name, value]): Row => [name, textOf(value)]),
    ];
}

function whyNoRecord(node: Node, saveAll: IClosedWorld | null | undefined): Row[] {
    if (isHelperNode(node)) {
        return [["Not saved", "It is Babylon's own."]];
    }
    if (saveAll?.isHeld(node)) {
        return [["Saved", "in the instance that holds it"]];
    }
    const why = saveAll
        ? "SaveAll did not cover it: it came later, lies elsewhere or is filtered out."
        : "It has no SaveBehavior.";
    return [
        ["No record", why],
        ["If the game builds it, add", "", "node.addBehavior(new SaveBehavior());"],
        ["If play makes it,", "spawn it, or give the class that holds it a create in types."],
    ];
}

/** Each owner with the size that it has in a save, the largest first, and how many of its records no object has taken. */
export function* describeOwners(game: Continuity): Steps<Row[]> {
    const runtime = runtimeOf(game);
    try {
        const { meta, sections } = captureWhole(runtime, new Call({ ...runtime, report: () => {} }));
        const pending = new Map(
            runtime.worldParts.state.pending.sections().map(({ key, records }) => [key, records.length]),
        );
        // Spawns are many and alike, so those of one prefab share a row.
        const byName = new Map<string, ISection[]>();
        for (const section of sections) {
            const name = describeOwner(metadataOf(section));
            (byName.get(name) ?? byName.set(name, []).get(name)!).push(section);
        }
        const empty = (yield* encodeSave({ meta, sections: [] }, null)).length;
        const owners: { bytes: number; row: Row }[] = [];
        for (const [name, some] of byName) {
            yield;
            const bytes = (yield* encodeSave({ meta, sections: some }, null)).length - empty;
            yield;
            const count = some.reduce((sum, { records }) => sum + records.length, 0);
            const waiting = some.reduce((sum, { key }) => sum + (pending.get(key) ?? 0), 0);
            const text = `${count} ${count === 1 ? "record" : "records"}, ${bytes} bytes${waiting > 0 ? `, ${waiting} pending` : ""}`;
            owners.push({ bytes, row: [name, text] });
        }
        return owners.sort((a, b) => b.bytes - a.bytes).map(({ row }) => row);
    } catch (error) {
        return [["No save can be made now", messageOf(error)]];
    }
}

/** What `validate()` finds, such as things that saves leave out. */
export function describeUnsaved(game: Continuity): Row[] {
    return game.validate().map(({ code, message }) => [code, message]);
}

/** Each hold on a player, with its reason and the test that it waits for. */
export function describeHolds(game: Continuity): Row[] {
    return [...game.players].flatMap((player) => {
        const describe = (until: string | undefined): string => {
            if (!until) {
                return "It lasts until release().";
            }
            const { pawn } = player;
            const missing = pawn ? (until === "cell" ? testOwnCell : testCells)(player, pawn) : "it has no pawn";
            return missing
                ? `It waits, since ${missing}.`
                : "Its cells are there. It waits for the ground ray or a test of the game's.";
        };
        const rows = player.holdReasons.map((reason): Row => [player.id, reason, describe(player.holdTestOf(reason))]);
        return rows.length === 0 && player.isWaiting ? [[player.id, "paused", describe("cell")] as const] : rows;
    });
}

/** The game's latest issues, the newest first. */
export function describeIssues(game: Continuity): Row[] {
    return runtimeOf(game)
        .recentIssues.map(({ code, message }): Row => [code, message])
        .reverse();
}

/** What opens the game's stored saves. */
export function sealOf(game: Continuity): ISeal | undefined {
    return runtimeOf(game).settings.seal;
}
