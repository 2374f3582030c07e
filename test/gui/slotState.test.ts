import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { SlotState } from "../../src/gui/slotState.js";

const names = ["a", "b", "c", "d", "e", "Auto 1", "Auto 2"];
const infoOf = (slot): any => ({ slot, kind: slot.startsWith("Auto") ? "auto" : "manual" });

const step = fc.oneof(
    fc.tuple(fc.constant("list"), fc.shuffledSubarray(names)),
    fc.tuple(fc.constant("move"), fc.constantFrom("up", "down", "left", "right")),
    fc.tuple(fc.constant("scroll"), fc.integer({ min: -9, max: 9 })),
    fc.tuple(fc.constant("select"), fc.nat(8)),
    fc.tuple(fc.constant("setPageSize"), fc.integer({ min: 1, max: 5 })),
    fc.tuple(fc.constant("ask"), fc.boolean()),
);
const offers = fc.subarray(["save", "load", "delete", "export", "rename", "import"] as const);

test("whatever happens to the list, the selection is in view, on an offered button, and stays with its slot", () => {
    const property = fc.property(offers, fc.array(step, { maxLength: 40, size: "max" }), (actions, steps) => {
        const state = new SlotState(actions);
        const selection = () => ({ slot: state.row?.slot, button: state.buttons[state.buttonIndex] });
        for (const [name, value] of steps as any) {
            const before = selection();
            if (name === "list") {
                state.setSlots(value.map(infoOf));
            } else if (name === "ask") {
                state.question =
                    value && state.row ? { action: "delete", slot: before.slot, isYesSelected: true } : null;
            } else if (!state.question || name === "move" || name === "setPageSize") {
                // A question keeps the pointer from the list.
                state[name](value);
            }

            const { rows, rowIndex, firstRow, pageSize, buttons, question } = state;
            expect(rowIndex).toBeLessThan(Math.max(1, rows.length));
            expect(rowIndex - firstRow).toBeGreaterThanOrEqual(0);
            expect(rowIndex - firstRow).toBeLessThan(pageSize);
            expect(rows.slice(firstRow, firstRow + pageSize)).toHaveLength(Math.min(pageSize, rows.length));
            expect(state.buttonIndex).toBeLessThan(Math.max(1, buttons.length));
            expect(actions).toEqual(
                expect.arrayContaining(buttons.map((id) => (id === "overwrite" || id === "saveAs" ? "save" : id))),
            );
            expect(buttons.includes("overwrite")).toBe(actions.includes("save") && state.row?.kind === "manual");
            expect(question?.slot).toBe(question ? state.row.slot : undefined);
            if (name === "setPageSize" || (name === "list" && value.includes(before.slot))) {
                expect(selection()).toEqual(before);
            }
            // A press that was meant for another button must not turn into a load as the list changes.
            if (name === "list" && buttons.includes(before.button)) {
                expect(selection().button).toBe(before.button);
            }
        }
    });
    fc.assert(property, { seed: 3, numRuns: 150 });
});

test("each loser of a conflict is listed below its winner, which is its slot's save or else the one for Continue", () => {
    const state = new SlotState(["load"]);
    state.setSlots([
        { slot: "settings", isPartial: true },
        { slot: "Auto 1" },
        { slot: "a" },
        { slot: "b" },
        { slot: "a (conflict)", conflictOf: "a" },
        { slot: "Auto 2", conflictOf: "Auto 2" },
        { slot: "gone (conflict)", conflictOf: "gone" },
    ] as any);
    expect(state.latest.slot).toBe("Auto 1");
    expect(state.rows.map((row) => [row.slot, state.rivals.get(row)?.slot])).toEqual([
        ["settings", undefined],
        ["Auto 1", "Auto 2"],
        ["Auto 2", "Auto 1"],
        ["gone (conflict)", "Auto 1"],
        ["a", "a (conflict)"],
        ["a (conflict)", "a"],
        ["b", undefined],
    ]);
});
