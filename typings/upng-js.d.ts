/** The encoder of upng-js. Its decoder hangs on damaged files, so it is left undeclared. */
declare module "upng-js" {
    const UPNG: {
        /** `frames` hold RGBA rows from the top. `colorCount` 0 is lossless. */
        encode(
            frames: ArrayBuffer[],
            width: number,
            height: number,
            colorCount: number,
            delays: number[] | undefined,
            forbidPalette: boolean,
        ): ArrayBuffer;
    };
    export default UPNG;
}
