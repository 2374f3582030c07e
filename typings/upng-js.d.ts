/** The encoder of upng-js. Its decoder hangs on damaged files, so it is left undeclared. */
declare module "upng-js" {
    /** Each frame has its rows, their bytes a line and a pixel, and then the deflated rows. */
    interface IImage {
        frames: { img: Uint8Array; bpl: number; bpp: number; cimg?: Uint8Array }[];
    }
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
            /** Its first step: chooses the colour type, and gives the rows in that type. */
            compress(
                frames: ArrayBuffer[],
                width: number,
                height: number,
                colorCount: number,
                isForGif: boolean,
                forbidPalette: boolean,
            ): IImage;
            /** That step, and then filtering and deflating. */
            compressPNG(): IImage;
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
