// The slow work on pictures. The worker runs it, and the main thread where there is no worker.
import type { IPicture } from "../common/picture.js";
import { encodePngAsync } from "./png.js";

/** RGBA rows from the top, not premultiplied. */
export interface IPixels {
    readonly width: number;
    readonly height: number;
    readonly data: Uint8ClampedArray<ArrayBuffer>;
}

/** Turns a frame or the game's own pixels into a file. */
export interface IEncodeJob {
    readonly source: ImageBitmap | IPixels;
    readonly width: number;
    readonly height: number;
    readonly format: "png" | "jpeg";
}

/** An `IPicture` is a job too: to decode it. */
export type Job = IEncodeJob | IPicture;

/** What the worker posts: "ready" once, then an answer to each job. */
export type WorkerMessage = "ready" | { id: number; result?: IPicture | IPixels; error?: string };

const JpegQuality = 0.85;

/** Encodes to an `IPicture`, or decodes to `IPixels`. */
export function runJobAsync(job: Job): Promise<IPicture | IPixels> {
    return "source" in job ? encodeAsync(job) : decodeAsync(job);
}

async function encodeAsync({ source, width, height, format }: IEncodeJob): Promise<IPicture> {
    // Node has no canvas, and so no JPEG encoder.
    if ("data" in source && (format === "png" || typeof OffscreenCanvas === "undefined")) {
        return { bytes: await encodePngAsync(source), mimeType: "image/png", width, height };
    }
    const bitmap = "data" in source ? await createImageBitmap(new ImageData(source.data, width, height)) : source;
    const context = draw(bitmap, width, height, "black");
    if (format === "png") {
        return {
            bytes: await encodePngAsync(context.getImageData(0, 0, width, height)),
            mimeType: "image/png",
            width,
            height,
        };
    }
    const file = await context.canvas.convertToBlob({ type: "image/jpeg", quality: JpegQuality });
    return { bytes: new Uint8Array(await file.arrayBuffer()), mimeType: "image/jpeg", width, height };
}

async function decodeAsync({ bytes, mimeType }: IPicture): Promise<IPixels> {
    const bitmap = await createImageBitmap(new Blob([bytes], { type: mimeType }));
    const { width, height } = bitmap;
    return { width, height, data: draw(bitmap, width, height, "transparent").getImageData(0, 0, width, height).data };
}

/** Draws `bitmap` over `background` at this size, and closes it. */
function draw(
    bitmap: ImageBitmap,
    width: number,
    height: number,
    background: string,
): OffscreenCanvasRenderingContext2D {
    try {
        // A step that shrinks by more than half would skip pixels, and leave jagged edges.
        let source: ImageBitmap | OffscreenCanvas = bitmap;
        for (;;) {
            const canvas: OffscreenCanvas = new OffscreenCanvas(
                Math.max(Math.ceil(source.width / 2), width),
                Math.max(Math.ceil(source.height / 2), height),
            );
            const context = canvas.getContext("2d", { willReadFrequently: true })!;
            context.fillStyle = background;
            context.fillRect(0, 0, canvas.width, canvas.height);
            context.drawImage(source, 0, 0, canvas.width, canvas.height);
            if (canvas.width === width && canvas.height === height) {
                return context;
            }
            source = canvas;
        }
    } finally {
        bitmap.close();
    }
}
