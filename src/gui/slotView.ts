import type { Nullable } from "@babylonjs/core/types.js";
import { column, type IArea, inset, type Painter, strip } from "./painter.js";
import type { SlotButton, SlotRow, SlotState } from "./slotState.js";
import type { ISlotScreenStrings } from "./slotStrings.js";

/** What the slot screen's layout reads, and whom it tells of clicks. */
export interface ISlotView {
    state: SlotState;
    strings: ISlotScreenStrings;
    hint: string;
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

const [HeaderHeight, RowPitch, FooterHeight] = [60, 92, 104];
const MaxRows = 5;

export function paintSlots(painter: Painter, view: ISlotView): void {
    const { theme } = painter;
    const { state, strings } = view;
    const rowsThatFit = Math.floor((painter.area.height - 24 - HeaderHeight - FooterHeight) / RowPitch);
    const pageSize = Math.max(1, Math.min(MaxRows, rowsThatFit));
    state.setPageSize(pageSize);
    const panel = painter.centre(620, HeaderHeight + pageSize * RowPitch + FooterHeight);
    const content = inset(panel, 16, 0);
    painter.box(painter.area, theme.backdrop);
    painter.box(panel, theme.panel, 14);

    const header = strip(content, 13, 34);
    painter.text(column(header, 2, header.width - 110), strings.title, { size: 22, isBold: true });
    painter.button({ id: "close", area: column(header, -96, 96), click: view.close }, strings.close);
    paintList(painter, view, strip(content, HeaderHeight, pageSize * RowPitch - 6));
    paintFooter(painter, view, strip(content, panel.height - FooterHeight, FooterHeight));
    paintQuestion(painter, view, panel);
}

function paintList(painter: Painter, view: ISlotView, list: IArea): void {
    const { theme } = painter;
    const { state } = view;
    const { rows, firstRow, pageSize } = state;
    const scrolls = rows.length > pageSize;
    const width = list.width - (scrolls ? 16 : 0);
    rows.slice(firstRow, firstRow + pageSize).forEach((row, place) => {
        const index = firstRow + place;
        const area = { ...strip(list, place * RowPitch, RowPitch - 6), width };
        const isSelected = index === state.rowIndex;
        painter.box(area, isSelected ? theme.selectedItem : theme.item, 10, isSelected ? theme.accent : undefined);
        paintRow(painter, view, row, inset(area, 7));
        painter.hotspots.push({ id: `row ${row?.slot}`, area, click: () => view.change(() => state.select(index)) });
    });
    if (state.slots?.length === 0) {
        const rest = strip(list, rows.length * RowPitch, list.height - rows.length * RowPitch);
        painter.text(rest, view.strings.empty, { size: 17, color: theme.mutedText, align: "center" });
    }
    if (scrolls) {
        const track = column(list, -8, 8);
        const height = Math.max(24, (track.height * pageSize) / rows.length);
        const top = ((track.height - height) * firstRow) / (rows.length - pageSize);
        painter.box(track, theme.item, 4);
        painter.box(strip(track, top, height), theme.mutedText, 4);
        const target = inset(track, -6, 0);
        const page = (step: number) => () => view.change(() => state.scroll(step * pageSize));
        painter.hotspots.push(
            { id: "page up", area: strip(target, 0, top), click: page(-1) },
            { id: "page down", area: strip(target, top + height, track.height - top - height), click: page(1) },
        );
    }
}

function paintRow(painter: Painter, view: ISlotView, row: SlotRow, area: IArea): void {
    const { theme } = painter;
    const { strings, next } = view;
    const frame = column(area, 0, 128);
    const picture = view.pictureOf(row);
    painter.box(frame, theme.panel);
    if (picture) {
        painter.picture(frame, picture);
    } else if (picture === null) {
        painter.text(frame, strings.noPicture, { size: 13, color: theme.mutedText, align: "center" });
    }

    const words = column(area, 142, area.width - 148);
    const [heading, second, third] = row
        ? [strings.name(row), strings.place(row), strings.time(row)]
        : [strings.newSave, next.place, next.slot];
    const tag = row ? strings.kind(row) : "";
    const top = strip(words, 1, 26);
    const headingStyle = { size: 18, isBold: true, color: row ? theme.text : theme.accent };
    painter.text(column(top, 0, top.width - (tag ? 90 : 0)), heading, headingStyle);
    painter.text(column(top, -84, 84), tag, { size: 13, color: theme.accent, align: "right" });
    painter.text(strip(words, 28, 21), second);
    painter.text(strip(words, 50, 20), third, { size: 13, color: theme.mutedText });
}

function paintFooter(painter: Painter, view: ISlotView, footer: IArea): void {
    const { theme } = painter;
    const { state, strings } = view;
    const { buttons, message, isWorking } = state;
    // A longer word gets a wider button, so that it fits a narrow viewport.
    const weights = buttons.map((id) => strings[id].length + 4);
    const sumOf = (count: number): number => weights.slice(0, count).reduce((sum, weight) => sum + weight, 0);
    const unit = Math.min(14, (footer.width + 8) / sumOf(buttons.length));
    buttons.forEach((id, index) => {
        const area = column(strip(footer, 6, 40), sumOf(index) * unit, weights[index] * unit - 8);
        const select = (): void => view.change(() => (state.buttonIndex = index));
        const isSelected = index === state.buttonIndex;
        const hotspot = { id, area, hover: isSelected ? undefined : select, click: () => view.press(id) };
        painter.button(hotspot, strings[id], { isSelected: isSelected && !isWorking });
    });
    const text = isWorking ? strings.working : (message?.text ?? view.hint);
    const color = isWorking || !message ? theme.mutedText : message.isFailure ? theme.danger : theme.success;
    painter.text(inset(strip(footer, 48, 54), 2, 0), text, { size: 14, color, wraps: true });
}

function paintQuestion(painter: Painter, view: ISlotView, panel: IArea): void {
    const { theme } = painter;
    const { question } = view.state;
    if (!question) {
        return;
    }
    // Nothing beneath the question can be clicked.
    painter.hotspots.length = 0;
    const dialog = painter.centre(400, 160);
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
