/** The encoder of upng-js. Its decoder hangs on damaged files, so it is left undeclared. */
declare module "upng-js" {
    const UPNG: {
        encode: {
            /** `frames` hold RGBA rows from the top. `colorCount` 0 is lossless. */
            (
                frames: ArrayBuffer[],
                width: number,
                height: number,
                colorCount: number,
                delays: number[] | undefined,
                forbidPalette: boolean,
            ): ArrayBuffer;
            /** Filters `rows` into `buffer` and deflates that, once for each filter, and returns the smallest result. */
            _filterZero(
                rows: Uint8Array,
                count: number,
                pixelBytes: number,
                rowBytes: number,
                buffer: Uint8Array,
            ): Uint8Array;
            /** Writes one row of `from` into `into`, after its filter's number. */
            _filterLine(
                into: Uint8Array,
                from: Uint8Array,
                row: number,
                rowBytes: number,
                pixelBytes: number,
                filter: number,
            ): void;
        };
    };
    export default UPNG;
}
