import { Control } from "@babylonjs/gui/2D/controls/control.js";
import type { Container } from "@babylonjs/gui/2D/controls/container.js";
import { Image } from "@babylonjs/gui/2D/controls/image.js";
import { Rectangle } from "@babylonjs/gui/2D/controls/rectangle.js";
import { TextBlock, type TextWrapping } from "@babylonjs/gui/2D/controls/textBlock.js";
import type { IScreenTheme } from "./theme.js";

/** A rectangle, from its top left corner. */
export interface IArea {
    x: number;
    y: number;
    width: number;
    height: number;
}

/** A part of a screen that answers the pointer. */
export interface IHotspot {
    /** Stays the same from one painting to the next, so that a press and its release can be matched. */
    id: string;
    area: IArea;
    click(): void;
    hover?(): void;
    /** Takes a drag that began here, with its distance downwards in layout units. Any other drag scrolls. */
    drag?(distance: number): void;
}

interface ITextStyle {
    size?: number;
    color?: string;
    isBold?: boolean;
    align?: "left" | "center" | "right";
    /** Whether it may take several lines. Either way, what does not fit ends in an ellipsis. */
    wraps?: boolean;
}

interface IButtonStyle {
    isSelected?: boolean;
    /** The colour while selected, default the theme's accent. */
    color?: string;
}

/** Babylon declares these in a const enum, which a file that is compiled by itself cannot read. */
const Ellipsis: TextWrapping.Ellipsis = 2;
const WordWrapEllipsis: TextWrapping.WordWrapEllipsis = 3;

/** The least room between a panel and the edge of its viewport. */
export const Margin = 8;

/** No control shows more than this, and Babylon takes long to cut a long text down. */
const MaxTextLength = 400;

/** Fills one viewport with GUI controls. Sizes are in layout units, from the viewport's top left corner. */
export class Painter {
    /** Later ones lie on top. */
    public readonly hotspots: IHotspot[] = [];
    /** The whole viewport. */
    public readonly area: IArea;

    public constructor(
        private readonly _root: Container,
        /** The viewport, in pixels of the canvas. */
        public readonly pixels: IArea,
        /** Pixels per layout unit. */
        public readonly scale: number,
        public readonly theme: IScreenTheme,
    ) {
        this.area = { x: 0, y: 0, width: pixels.width / scale, height: pixels.height / scale };
    }

    /** An area of this size in the middle of the viewport, made smaller where it would not fit. */
    public centre(maxWidth: number, maxHeight: number): IArea {
        const width = Math.min(maxWidth, this.area.width - 2 * Margin);
        const height = Math.min(maxHeight, this.area.height - 2 * Margin);
        return { x: (this.area.width - width) / 2, y: (this.area.height - height) / 2, width, height };
    }

    public box(area: IArea, fill: string, radius = 0, outline?: string): void {
        const box = new Rectangle();
        box.background = fill;
        box.cornerRadius = radius * this.scale;
        box.color = outline ?? "";
        box.thickness = outline ? Math.max(1, Math.round(2 * this.scale)) : 0;
        this._add(box, area);
    }

    public text(area: IArea, text: string, style: ITextStyle = {}): void {
        const { size = 15, color = this.theme.text, align = "left", isBold, wraps } = style;
        const shown = String(text).slice(0, MaxTextLength);
        const block = new TextBlock(undefined, wraps ? shown : shown.replace(/\s/g, " "));
        block.fontFamily = this.theme.fontFamily;
        block.fontSizeInPixels = size * this.scale;
        block.fontWeight = isBold ? "600" : "";
        block.color = color;
        block.textWrapping = wraps ? WordWrapEllipsis : Ellipsis;
        block.textHorizontalAlignment = {
            left: Control.HORIZONTAL_ALIGNMENT_LEFT,
            center: Control.HORIZONTAL_ALIGNMENT_CENTER,
            right: Control.HORIZONTAL_ALIGNMENT_RIGHT,
        }[align];
        this._add(block, area);
    }

    /** The whole picture, as large as fits without stretching. */
    public picture(area: IArea, bitmap: ImageBitmap): void {
        const image = new Image();
        image.stretch = Image.STRETCH_UNIFORM;
        // The control only measures and draws its source, and a bitmap can be both measured and drawn.
        image.domImage = bitmap as unknown as Image["domImage"];
        this._add(image, area);
    }

    /** A bar that is filled from the left; `share` runs from 0 to 1. */
    public bar(area: IArea, share: number): void {
        this.box(area, this.theme.item, area.height / 2);
        if (share > 0) {
            this.box({ ...area, width: Math.max(area.height, area.width * share) }, this.theme.accent, area.height / 2);
        }
    }

    public button(hotspot: IHotspot, label: string, { isSelected, color }: IButtonStyle = {}): void {
        const { theme } = this;
        this.box(hotspot.area, isSelected ? (color ?? theme.accent) : theme.selectedItem, 8);
        const style = { isBold: true, align: "center", color: isSelected ? theme.accentText : theme.text } as const;
        this.text(inset(hotspot.area, 4, 0), label, style);
        this.hotspots.push(hotspot);
    }

    /** A few words in a corner: small at the top right, where they show in the middle of play, or at the bottom right. */
    public notice(text: string, corner: "top" | "bottom", color: string): void {
        const [size, height, padding] = corner === "top" ? [14, 32, 28] : [17, 42, 56];
        const width = Math.min(this.area.width - 32, padding + 0.65 * size * text.length);
        const y = corner === "top" ? 14 : this.area.height - height - 16;
        const area = { x: this.area.width - width - 16, y, width, height };
        this.box(area, this.theme.panel, height / 2, color);
        this.text(inset(area, 8, 0), text, { size, isBold: true, align: "center" });
    }

    private _add(control: Control, { x, y, width, height }: IArea): void {
        control.horizontalAlignment = Control.HORIZONTAL_ALIGNMENT_LEFT;
        control.verticalAlignment = Control.VERTICAL_ALIGNMENT_TOP;
        control.leftInPixels = Math.round(this.pixels.x + x * this.scale);
        control.topInPixels = Math.round(this.pixels.y + y * this.scale);
        control.widthInPixels = Math.round(width * this.scale);
        control.heightInPixels = Math.round(height * this.scale);
        this._root.addControl(control);
    }
}

/** `area` without its margins. */
export function inset({ x, y, width, height }: IArea, side: number, top = side): IArea {
    return { x: x + side, y: y + top, width: width - 2 * side, height: height - 2 * top };
}

/** The strip of `area` that starts `top` below its upper edge. */
export function strip(area: IArea, top: number, height: number): IArea {
    return { ...area, y: area.y + top, height };
}

/** The column of `area` that starts `left` from its left edge, or from its right edge when negative. */
export function column(area: IArea, left: number, width: number): IArea {
    return { ...area, x: area.x + (left < 0 ? area.width : 0) + left, width };
}

export function contains({ x, y, width, height }: IArea, pointX: number, pointY: number): boolean {
    return pointX >= x && pointX < x + width && pointY >= y && pointY < y + height;
}
