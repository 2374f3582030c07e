// What the pane's sections share. All text goes through React's text nodes, so no name can become markup.
import { ButtonLine, MessageBar } from "@babylonjs/inspector";
import { createElement as h, Fragment, type ReactNode, useEffect, useMemo, useState } from "react";
import { ownCallbacks } from "../common/ownCallbacks.js";
import type { Result } from "../common/result.js";
import type { IDifference } from "../inspect/diffSaves.js";

/** How often the pane reads the running game, in milliseconds. */
const PollMs = 1000;
/** How many more rows a list shows at a time. */
const PageSize = 30;
/** A value is cut after this many characters. */
const MaxText = 200;

/** A name, and what there is to say of it. */
export type Row = readonly [label: string, text: string, note?: string];

/** What `read` returns, read again each second and when one of `inputs` changes. */
export function usePolled<T>(read: () => T, inputs: readonly unknown[]): T {
    const [tick, setTick] = useState(0);
    const value = useMemo(read, [tick, ...inputs]);
    useEffect(() => {
        const poll = (): unknown => isSame(read(), value) || setTick((last) => last + 1);
        ownCallbacks.add(poll);
        const timer = setInterval(poll, PollMs);
        return () => clearInterval(timer);
    }, [value, ...inputs]);
    return value;
}

/** Rows are the same by their texts. Drawing them again would cost more than reading them. */
function isSame(a: unknown, b: unknown): boolean {
    return a === b || (Array.isArray(a) && JSON.stringify(a) === JSON.stringify(b));
}

/** A list that shows a page at a time. Unlike the Inspector's property lines, its rows wrap, so a hint can be read whole. */
export function Rows({ rows, empty }: { rows: readonly Row[]; empty?: string }): ReactNode {
    const [count, setCount] = useState(PageSize);
    const style = { padding: "3px 0", overflowWrap: "anywhere", userSelect: "text" } as const;
    const rowOf = ([label, text, note]: Row, key: number): ReactNode =>
        h(
            "div",
            { key, style, role: "listitem" },
            h("b", { style: { marginRight: 8 } }, label),
            text,
            note && h("div", { style: { opacity: 0.75 } }, note),
        );
    const more = rows.length - count;
    return h(
        Fragment,
        null,
        rows.length === 0 && empty && h("div", { style: { ...style, opacity: 0.75 } }, empty),
        h("div", { role: "list" }, rows.slice(0, count).map(rowOf)),
        more > 0 && h(ButtonLine, { label: `Show more (${more} left)`, onClick: () => setCount(count + PageSize) }),
    );
}

/** The differences of a comparison, or why it failed. */
export function Differences({ result }: { result: Result<{ differences: IDifference[] }> }): ReactNode {
    if (!result.ok) {
        return h(MessageBar, { intent: "error", title: result.status, message: result.message });
    }
    // Resting bodies differ in their last digits, and would bury the rest.
    const shown = result.differences.filter(({ before, after }) => jsonOf(before) !== jsonOf(after));
    const rows = shown.map(({ id, property, before, after, hint }): Row => [
        id,
        `${property}: ${textOf(before)} → ${textOf(after)}`,
        hint,
    ]);
    const hidden = result.differences.length - shown.length;
    return h(Rows, {
        rows: hidden > 0 ? [...rows, [`${hidden} more`, "read the same to four decimals."]] : rows,
        empty: "No differences.",
    });
}

/** A value as short text. */
export function textOf(value: unknown): string {
    const text = jsonOf(value);
    return text.length > MaxText ? `${text.slice(0, MaxText)}…` : text;
}

/** Numbers are rounded to four decimals. */
function jsonOf(value: unknown): string {
    const round = (_: string, item: unknown): unknown =>
        typeof item === "bigint" ? String(item) : typeof item === "number" ? Number(item.toFixed(4)) : item;
    return JSON.stringify(value, round) ?? "nothing";
}
