// A worker that encodes a bitmap with upng-js's own call.
import UPNG from "upng-js";

self.onmessage = ({ data: bitmap }) => {
    const { width, height } = bitmap;
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
    context.drawImage(bitmap, 0, 0);
    bitmap.close();
    self.postMessage(UPNG.encode([context.getImageData(0, 0, width, height).data.buffer], width, height, 0, [], true));
};
