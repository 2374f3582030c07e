import type { IViewportLike } from "@babylonjs/core/Maths/math.like.js";

/** A width and a height in pixels. */
export interface ISize {
    readonly width: number;
    readonly height: number;
}

/** A rectangle in whole pixels, measured from the bottom left as viewports are. */
export interface IRegion extends ISize {
    readonly x: number;
    readonly y: number;
}

/** The viewport that covers everything. */
export const WholeViewport: IViewportLike = { x: 0, y: 0, width: 1, height: 1 };

/** The pixels of `surface` that `viewport` covers, rounded down as the engines do. It may be empty. */
export function regionOf(viewport: IViewportLike, surface: ISize): IRegion {
    const span = (start: number, length: number, size: number): [number, number] => {
        const first = Math.floor(start * size);
        return [Math.max(first, 0), Math.min(first + Math.floor(length * size), size) - Math.max(first, 0)];
    };
    const [x, width] = span(viewport.x, viewport.width, surface.width);
    const [y, height] = span(viewport.y, viewport.height, surface.height);
    return { x, y, width, height };
}

/** The largest part of `region` that has the proportions of `shape`, from its centre. */
export function cutToShape(region: IRegion, shape: ISize): IRegion {
    const scale = Math.min(region.width / shape.width, region.height / shape.height);
    const width = Math.max(Math.round(shape.width * scale), 1);
    const height = Math.max(Math.round(shape.height * scale), 1);
    return {
        x: region.x + ((region.width - width) >> 1),
        y: region.y + ((region.height - height) >> 1),
        width,
        height,
    };
}

/** Whether they share a pixel. */
export function overlap(a: IRegion, b: IRegion): boolean {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}
