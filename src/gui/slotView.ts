import type { Nullable } from "@babylonjs/core/types.js";
import { column, type IArea, inset, Margin, type Painter, strip } from "./painter.js";
import type { SlotButton, SlotRow, SlotState } from "./slotState.js";
import type { ISlotScreenStrings } from "./slotStrings.js";

/** The state that the slot screen's layout reads, and its click handlers. */
export interface ISlotView {
    state: SlotState;
    strings: ISlotScreenStrings;
    hint: string;
    /** Whether a dialog of the page lies over it. */
    isDimmed: boolean;
    /** The slot that a new save would go to, and the place that it would record. */
    next: { slot: string; place: string };
    /** Undefined while it is being read, null when there is none. */
    pictureOf(row: SlotRow): Nullable<ImageBitmap> | undefined;
    /** Runs a change of `state`, and has the screen painted again. */
    change(change: () => void): void;
    press(button: SlotButton): void;
    answer(isYes: boolean): void;
    close(): void;
}

const [HeaderHeight, ButtonPitch, MessageHeight, MaxRows] = [54, 46, 58, 5];
/** In a narrower panel, a row's times go below its picture. */
const WidePanel = 540;
const [WideRowPitch, NarrowRowPitch] = [88, 102];
/** The least and the most width that a button gets for each unit of its `weightOf`. */
const [MinUnit, MaxUnit] = [9, 14];

export function paintSlots(painter: Painter, view: ISlotView): void {
    const { theme } = painter;
    const { state, strings } = view;
    const { width } = painter.centre(620, 0);
    const isNarrow = width < WidePanel;
    const padding = isNarrow ? 10 : 16;
    const pitch = isNarrow ? NarrowRowPitch : WideRowPitch;
    const footerHeight = countLines(state.mostButtons, strings, width - 2 * padding) * ButtonPitch + MessageHeight;
    const rowsThatFit = Math.floor((painter.area.height - 2 * Margin - HeaderHeight - footerHeight) / pitch);
    const pageSize = Math.max(1, Math.min(MaxRows, rowsThatFit));
    state.setPageSize(pageSize);
    const panel = painter.centre(width, HeaderHeight + pageSize * pitch + footerHeight);
    const content = inset(panel, padding, 0);
    painter.box(painter.area, theme.backdrop);
    painter.box(panel, theme.panel, 14);

    const header = strip(content, 9, 38);
    painter.text(column(header, 2, header.width - 110), strings.title, { size: 22, isBold: true });
    painter.button({ id: "close", area: column(header, -96, 96), click: view.close }, strings.close);
    paintList(painter, view, strip(content, HeaderHeight, pageSize * pitch - 6), pitch);
    paintFooter(painter, view, strip(content, panel.height - footerHeight, footerHeight));
    paintQuestion(painter, view, panel, footerHeight);
    if (view.isDimmed) {
        painter.box(panel, theme.backdrop, 14);
    }
}

function paintList(painter: Painter, view: ISlotView, list: IArea, pitch: number): void {
    const { theme } = painter;
    const { state } = view;
    const { rows, firstRow, pageSize } = state;
    const scrolls = rows.length > pageSize;
    const width = list.width - (scrolls ? 14 : 0);
    rows.slice(firstRow, firstRow + pageSize).forEach((row, place) => {
        const index = firstRow + place;
        const area = { ...strip(list, place * pitch, pitch - 6), width };
        const isSelected = index === state.rowIndex;
        painter.box(area, isSelected ? theme.selectedItem : theme.item, 10, isSelected ? theme.accent : undefined);
        paintRow(painter, view, row, inset(area, 7), pitch === NarrowRowPitch);
        painter.hotspots.push({ id: `row ${row?.slot}`, area, click: () => view.change(() => state.select(index)) });
    });
    if (state.slots?.length === 0 && rows.length < pageSize) {
        const rest = strip(list, rows.length * pitch, list.height - rows.length * pitch);
        painter.text(rest, view.strings.empty, { size: 17, color: theme.mutedText, align: "center" });
    }
    if (scrolls) {
        paintScrollbar(painter, view, column(list, -8, 8));
    }
}

function paintScrollbar(painter: Painter, view: ISlotView, track: IArea): void {
    const { state } = view;
    const { rows, firstRow, pageSize } = state;
    const height = Math.max(24, (track.height * pageSize) / rows.length);
    const perRow = (track.height - height) / (rows.length - pageSize);
    const top = perRow * firstRow;
    painter.box(track, painter.theme.item, 4);
    painter.box(strip(track, top, height), painter.theme.mutedText, 4);

    const target = inset(track, -10, 0);
    const scrollTo = (row: number): void => view.change(() => state.scroll(row - state.firstRow));
    // A drag keeps the hotspot on which it began, so `firstRow` is the one of that moment.
    const drag = (distance: number): void => scrollTo(firstRow + Math.round(distance / perRow));
    const part = (id: string, from: number, to: number, pages: number): void => {
        const click = (): void => scrollTo(firstRow + pages * pageSize);
        painter.hotspots.push({ id, area: strip(target, from, to - from), click, drag });
    };
    part("page up", 0, top, -1);
    part("thumb", top, top + height, 0);
    part("page down", top + height, track.height, 1);
}

function paintRow(painter: Painter, view: ISlotView, row: SlotRow, area: IArea, isNarrow: boolean): void {
    const { theme } = painter;
    const { state, strings, next } = view;
    const frame = isNarrow ? { ...area, width: 80, height: 45 } : column(area, 0, 121);
    const picture = view.pictureOf(row);
    painter.box(frame, theme.panel);
    if (picture) {
        painter.picture(frame, picture);
    } else if (picture === null) {
        painter.text(frame, strings.noPicture, { size: 13, color: theme.mutedText, align: "center", wraps: true });
    }

    const words = column(area, frame.width + 10, area.width - frame.width - 12);
    const [heading, place, time] = row
        ? [strings.name(row), strings.place(row), String(strings.time(row))]
        : [strings.newSave, next.place, next.slot];
    const isInConflict = !!row && state.rivals.has(row);
    const tags = row
        ? [row === state.latest && strings.latest, isInConflict ? strings.conflict : strings.kind(row)]
        : [];
    const tag = tags.filter(Boolean).join(" · ");
    /** Puts the tag at the right end of `line`, and returns what is left of the line. */
    const besideTag = (line: IArea): IArea => {
        const width = tag ? Math.min(7 * tag.length + 6, 0.55 * line.width) : 0;
        const color = isInConflict ? theme.danger : theme.accent;
        painter.text(column(line, -width, width), tag, { size: 13, color, align: "right" });
        return column(line, 0, line.width - width);
    };

    const headingStyle = { size: isNarrow ? 16 : 18, isBold: true, color: row ? theme.text : theme.accent };
    const timeStyle = { size: 13, color: theme.mutedText };
    painter.text(isNarrow ? strip(words, 0, 24) : besideTag(strip(words, 0, 24)), heading, headingStyle);
    // A narrow row has no room for the New Game+ cycle beside the place.
    const [where, ...cycle] = isNarrow ? String(place).split(" · ") : [place];
    painter.text(strip(words, 25, 21), where);
    if (isNarrow) {
        const [played, ...date] = time.split(" · ");
        const lines = date.length > 0 ? [played, date.join(" · ")] : ["", played];
        painter.text(besideTag(strip(area, 48, 17)), lines[0], timeStyle);
        const last = strip(area, 65, 17);
        const width = cycle.length > 0 ? 0.42 * last.width : 0;
        painter.text(column(last, 0, last.width - width), lines[1], timeStyle);
        painter.text(column(last, -width, width), cycle.join(" · "), { ...timeStyle, align: "right" });
    } else {
        painter.text(strip(words, 48, 20), time, timeStyle);
    }
}

/** A longer word gets a wider button. */
function weightOf(buttons: readonly SlotButton[], strings: ISlotScreenStrings): number {
    return buttons.reduce((sum, id) => sum + strings[id].length + 3, 0);
}

/** How many lines the buttons take, one or two. */
function countLines(buttons: readonly SlotButton[], strings: ISlotScreenStrings, width: number): number {
    return weightOf(buttons, strings) * MinUnit > width + 6 ? 2 : 1;
}

function paintFooter(painter: Painter, view: ISlotView, footer: IArea): void {
    const { theme } = painter;
    const { state, strings } = view;
    const { buttons, message, isWorking, row } = state;
    const hasTwoLines = footer.height > ButtonPitch + MessageHeight && countLines(buttons, strings, footer.width) > 1;
    const split = hasTwoLines ? Math.ceil(buttons.length / 2) : buttons.length;
    buttons.forEach((id, index) => {
        const line = index < split ? buttons.slice(0, split) : buttons.slice(split);
        const unit = Math.min(MaxUnit, (footer.width + 6) / weightOf(line, strings));
        const left = weightOf(line.slice(0, line.indexOf(id)), strings) * unit;
        const area = column(
            strip(footer, index < split ? 2 : 2 + ButtonPitch, 40),
            left,
            weightOf([id], strings) * unit - 6,
        );
        const select = (): void => view.change(() => (state.buttonIndex = index));
        const isSelected = index === state.buttonIndex;
        const hotspot = { id, area, hover: isSelected ? undefined : select, click: () => view.press(id) };
        painter.button(hotspot, strings[id], { isSelected: isSelected && !isWorking });
    });
    const rival = row && state.rivals.get(row);
    const detail = rival ? strings.conflictDetail(row, rival) : view.hint;
    const text = isWorking ? strings.working : (message?.text ?? detail);
    const color = isWorking || !message ? theme.mutedText : message.isFailure ? theme.danger : theme.success;
    const area = strip(footer, footer.height - MessageHeight - 2, MessageHeight);
    painter.text(inset(area, 2, 0), text, { size: 14, color, wraps: true });
}

function paintQuestion(painter: Painter, view: ISlotView, panel: IArea, footerHeight: number): void {
    const { theme } = painter;
    const { question } = view.state;
    if (!question) {
        return;
    }
    // Nothing beneath the question can be clicked.
    painter.hotspots.length = 0;
    const dialog = painter.centre(400, 160);
    // Its buttons stay above the footer's, so that a double click on Delete does not answer it.
    dialog.y = Math.min(dialog.y, panel.y + panel.height - footerHeight - 142);
    const content = inset(dialog, 20, 16);
    painter.box(panel, theme.backdrop, 14);
    painter.box(dialog, theme.panel, 14, theme.danger);
    const words = view.strings.confirm(question.action, question.slot);
    painter.text(strip(content, 0, 76), words, { size: 17, align: "center", wraps: true });
    for (const isYes of [false, true]) {
        const width = content.width / 2 - 6;
        const area = column(strip(content, 86, 40), isYes ? -width : 0, width);
        const isSelected = question.isYesSelected === isYes;
        const hover = isSelected ? undefined : () => view.change(() => (question.isYesSelected = isYes));
        const label = view.strings[isYes ? question.action : "cancel"];
        const style = { isSelected, color: isYes ? theme.danger : undefined };
        painter.button({ id: `answer ${isYes}`, area, hover, click: () => view.answer(isYes) }, label, style);
    }
}
