import type { Nullable } from "@babylonjs/core/types.js";
import { defaultKeyName } from "./controls.js";
import { column, type IArea, inset, Margin, type Painter, strip } from "./painter.js";

/** The words of a `LobbyPanel`. */
export interface ILobbyPanelStrings {
    /** Default "Ready check". */
    title: string;
    /** The state of a participant who is ready. */
    ready: string;
    /** The state of a participant who is not. */
    notReady: string;
    /** The state of a participant whose connection has dropped. */
    dropped: string;
    /** The button that calls `onLeave`. */
    leave: string;
    /** The button of a local player who is not ready. `key` is empty on a touch screen. */
    readyButton(key: string): string;
    /** The button of a local player who is. */
    cancelButton(key: string): string;
    /** A participant's name, default the id. */
    name(id: string): string;
    /** Under the title while no countdown runs. */
    count(readyCount: number, requiredCount: number): string;
    /** Under the title while the check is not yet able to start: nobody has joined, or too few. */
    waitingForPlayers: string;
    /** Under the title while a participant's connection has dropped. */
    waitingForDropped: string;
    /** Under the title once this client has lost its server. */
    disconnected: string;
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
    dropped: "Offline",
    leave: "Leave",
    readyButton: (key) => (key ? `Ready: ${key}` : "Ready"),
    cancelButton: (key) => (key ? `Cancel: ${key}` : "Cancel"),
    name: (id) => id,
    count: (readyCount, requiredCount) => `${readyCount} of ${requiredCount} ready`,
    waitingForPlayers: "Waiting for more players",
    waitingForDropped: "Waiting for a reconnection",
    disconnected: "Connection lost",
    countdown: (seconds) => `Starting in ${seconds}`,
    more: (count) => `and ${count} more`,
    keyName: defaultKeyName,
};

/** The state that the lobby's layout reads, and its click handlers. */
export interface ILobbyView {
    strings: ILobbyPanelStrings;
    /** The participants, those at this machine first. */
    ids: readonly string[];
    readyCount: number;
    requiredCount: number;
    /** Whole seconds left of the countdown, or null. */
    seconds: Nullable<number>;
    isReady(id: string): boolean;
    dropped: ReadonlySet<string>;
    isDisconnected: boolean;
    isLocal(id: string): boolean;
    /** The key that readies a participant at this machine; undefined on a touch screen. */
    keyOf(id: string): string | undefined;
    toggle(id: string): void;
    /** Undefined when the game has passed no `onLeave`. */
    leave: (() => void) | undefined;
}

const [HeaderHeight, RowPitch, LeaveHeight, MaxRows] = [116, 56, 52, 8];

export function paintLobby(painter: Painter, view: ILobbyView): void {
    const { theme } = painter;
    const { strings, ids, readyCount, requiredCount, seconds, leave } = view;
    const frameHeight = HeaderHeight + (leave ? LeaveHeight : 0) + 8;
    const room = Math.min(MaxRows, Math.floor((painter.area.height - 2 * Margin - frameHeight) / RowPitch));
    const shown = ids.length > room ? ids.slice(0, room - 1) : ids;
    const panel = painter.centre(500, frameHeight + Math.min(ids.length, room) * RowPitch);
    const content = inset(panel, 14, 0);
    painter.box(painter.area, theme.backdrop);
    painter.box(panel, theme.panel, 14);
    painter.text(strip(content, 16, 36), strings.title, { size: 24, isBold: true, align: "center" });

    const isCounting = seconds !== null;
    const color = view.isDisconnected ? theme.danger : isCounting ? theme.accent : theme.mutedText;
    const isBold = isCounting || view.isDisconnected;
    painter.text(strip(content, 54, 26), statusOf(view), { size: 17, isBold, color, align: "center" });
    const share = isCounting ? 1 : Math.min(1, readyCount / Math.max(1, requiredCount));
    painter.bar(strip(content, 90, 8), view.isDisconnected ? 0 : share);

    const rowAt = (index: number): IArea => strip(content, HeaderHeight + index * RowPitch, RowPitch - 6);
    shown.forEach((id, index) => paintRow(painter, view, id, rowAt(index)));
    if (shown.length < ids.length) {
        const more = strings.more(ids.length - shown.length);
        painter.text(rowAt(shown.length), more, { color: theme.mutedText, align: "center" });
    }
    if (leave) {
        const area = inset(strip(content, panel.height - LeaveHeight - 2, 40), content.width / 2 - 70, 0);
        painter.button({ id: "leave", area, click: leave }, strings.leave);
    }
}

/** The line under the title. */
function statusOf({ strings, ids, readyCount, requiredCount, seconds, dropped, isDisconnected }: ILobbyView): string {
    if (isDisconnected) {
        return strings.disconnected;
    }
    if (seconds !== null) {
        return strings.countdown(seconds);
    }
    if (dropped.size > 0) {
        return strings.waitingForDropped;
    }
    return readyCount === ids.length ? strings.waitingForPlayers : strings.count(readyCount, requiredCount);
}

function paintRow(painter: Painter, view: ILobbyView, id: string, area: IArea): void {
    const { theme } = painter;
    const { strings } = view;
    const isReady = view.isReady(id);
    const hasDropped = view.isDisconnected ? view.isLocal(id) : view.dropped.has(id);
    const isLit = isReady && !hasDropped && !view.isDisconnected;
    const color = hasDropped ? theme.danger : isLit ? theme.success : theme.mutedText;
    const hasButton = view.isLocal(id) && !view.isDisconnected;
    const key = view.keyOf(id);
    const buttonWidth = !hasButton ? 0 : key === undefined ? 96 : 136;
    const words = column(area, 34, area.width - 44 - buttonWidth);
    painter.box(area, theme.item, 10);
    painter.box(inset(column(area, 11, 14), 0, 18), isLit ? color : theme.panel, 7, color);
    painter.text(strip(words, 4, 24), strings.name(id), { size: 16, isBold: true });
    const state = hasDropped ? strings.dropped : isReady ? strings.ready : strings.notReady;
    painter.text(strip(words, 27, 19), state, { size: 14, color });
    if (hasButton) {
        const label = (isReady ? strings.cancelButton : strings.readyButton)(key ? strings.keyName(key) : "");
        const button = column(inset(area, 5), -buttonWidth, buttonWidth);
        painter.button({ id: `player ${id}`, area: button, click: () => view.toggle(id) }, label, {
            isSelected: !isReady,
        });
    }
}
