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

type Context = OffscreenCanvasRenderingContext2D;

/** The canvas of each step of shrinking. Making and clearing them for each picture would take milliseconds. */
const steps: Context[] = [];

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
    try {
        const context = shrink(bitmap, width, height);
        context.globalCompositeOperation = "destination-over";
        context.fillRect(0, 0, width, height);
        if (format === "png") {
            const bytes = await encodePngAsync(context.getImageData(0, 0, width, height));
            return { bytes, mimeType: "image/png", width, height };
        }
        const file = await context.canvas.convertToBlob({ type: "image/jpeg", quality: JpegQuality });
        return { bytes: new Uint8Array(await file.arrayBuffer()), mimeType: "image/jpeg", width, height };
    } finally {
        bitmap.close();
    }
}

async function decodeAsync({ bytes, mimeType }: IPicture): Promise<IPixels> {
    const bitmap = await createImageBitmap(new Blob([bytes], { type: mimeType }));
    const { width, height } = bitmap;
    const context = createContext(width, height);
    context.drawImage(bitmap, 0, 0);
    bitmap.close();
    return { width, height, data: context.getImageData(0, 0, width, height).data };
}

/** Draws `source` at this size, on a canvas that the next picture draws over. */
function shrink(source: ImageBitmap | OffscreenCanvas, width: number, height: number, step = 0): Context {
    // A step that shrinks by more than half would skip pixels, and leave jagged edges.
    const across = Math.max(Math.ceil(source.width / 2), width);
    const down = Math.max(Math.ceil(source.height / 2), height);
    if (steps[step]?.canvas.width !== across || steps[step].canvas.height !== down) {
        steps[step] = createContext(across, down);
    }
    const context = steps[step];
    context.globalCompositeOperation = "copy";
    context.drawImage(source, 0, 0, across, down);
    return across === width && down === height ? context : shrink(context.canvas, width, height, step + 1);
}

function createContext(width: number, height: number): Context {
    return new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
}
