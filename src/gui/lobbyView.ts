import type { Nullable } from "@babylonjs/core/types.js";
import { defaultKeyName } from "./controls.js";
import { column, type IArea, inset, type Painter, strip } from "./painter.js";

/** The words of a `LobbyPanel`. */
export interface ILobbyPanelStrings {
    /** Default "Ready check". */
    title: string;
    /** The state of a participant who is ready. */
    ready: string;
    /** The state of a participant who is not. */
    notReady: string;
    /** The button of a local player who is not ready. */
    readyButton(key: string): string;
    /** The button of a local player who is. */
    cancelButton(key: string): string;
    /** A participant's name, default the id. */
    name(id: string): string;
    /** Under the title while no countdown runs. */
    count(readyCount: number, requiredCount: number): string;
    /** Under the title while the check is not yet able to start: nobody has joined, or too few. */
    waitingForPlayers: string;
    /** Under the title during the countdown. */
    countdown(seconds: number): string;
    /** The last line of a list that does not fit. */
    more(count: number): string;
    /** A key's name on a button, from its `KeyboardEvent.code`, or from "GamepadA". */
    keyName(code: string): string;
}

export const defaultLobbyStrings: ILobbyPanelStrings = {
    title: "Ready check",
    ready: "Ready",
    notReady: "Not ready",
    readyButton: (key) => `Ready: ${key}`,
    cancelButton: (key) => `Cancel: ${key}`,
    name: (id) => id,
    count: (readyCount, requiredCount) => `${readyCount} of ${requiredCount} ready`,
    waitingForPlayers: "Waiting for more players",
    countdown: (seconds) => `Starting in ${seconds}`,
    more: (count) => `and ${count} more`,
    keyName: defaultKeyName,
};

/** What the lobby's layout reads, and whom it tells of clicks. */
export interface ILobbyView {
    strings: ILobbyPanelStrings;
    /** The participants, those at this machine first. */
    ids: readonly string[];
    readyCount: number;
    requiredCount: number;
    /** Whole seconds left of the countdown, or null. */
    seconds: Nullable<number>;
    isReady(id: string): boolean;
    /** The key that readies a participant at this machine; undefined for the others. */
    keyOf(id: string): string | undefined;
    toggle(id: string): void;
}

const [HeaderHeight, RowPitch, MaxRows] = [116, 56, 8];

export function paintLobby(painter: Painter, view: ILobbyView): void {
    const { theme } = painter;
    const { strings, ids, readyCount, requiredCount, seconds } = view;
    const room = Math.min(MaxRows, Math.floor((painter.area.height - 40 - HeaderHeight) / RowPitch));
    const shown = ids.length > room ? ids.slice(0, room - 1) : ids;
    const panel = painter.centre(500, HeaderHeight + Math.min(ids.length, room) * RowPitch + 14);
    const content = inset(panel, 20, 0);
    painter.box(painter.area, theme.backdrop);
    painter.box(panel, theme.panel, 14);
    painter.text(strip(content, 16, 36), strings.title, { size: 24, isBold: true, align: "center" });

    const isCounting = seconds !== null;
    const count = readyCount === ids.length ? strings.waitingForPlayers : strings.count(readyCount, requiredCount);
    const style = { size: 17, isBold: isCounting, color: isCounting ? theme.accent : theme.mutedText };
    painter.text(strip(content, 54, 26), isCounting ? strings.countdown(seconds) : count, {
        ...style,
        align: "center",
    });
    painter.bar(strip(content, 90, 8), isCounting ? 1 : Math.min(1, readyCount / Math.max(1, requiredCount)));

    const rowAt = (index: number): IArea => strip(content, HeaderHeight + index * RowPitch, RowPitch - 6);
    shown.forEach((id, index) => paintRow(painter, view, id, rowAt(index)));
    if (shown.length < ids.length) {
        const more = strings.more(ids.length - shown.length);
        painter.text(rowAt(shown.length), more, { color: theme.mutedText, align: "center" });
    }
}

function paintRow(painter: Painter, view: ILobbyView, id: string, area: IArea): void {
    const { theme } = painter;
    const { strings } = view;
    const isReady = view.isReady(id);
    const key = view.keyOf(id);
    const color = isReady ? theme.success : theme.mutedText;
    const buttonRoom = key === undefined ? 0 : 142;
    painter.box(area, theme.item, 10);
    painter.box(inset(column(area, 14, 14), 0, 18), isReady ? color : theme.panel, 7, color);
    painter.text(column(area, 40, area.width - 144 - buttonRoom), strings.name(id), { size: 17, isBold: true });
    const state = isReady ? strings.ready : strings.notReady;
    painter.text(column(area, -100 - buttonRoom, 86), state, { size: 14, color, align: "right" });
    if (key !== undefined) {
        const label = (isReady ? strings.cancelButton : strings.readyButton)(strings.keyName(key));
        const hotspot = { id, area: column(inset(area, 7), -136, 136), click: () => view.toggle(id) };
        painter.button(hotspot, label, { isSelected: !isReady });
    }
}
