import { Download } from "../common/download.js";
import type { Report } from "../common/issues.js";
import type { IPicture } from "../common/picture.js";
import type { IEncodeJob, IPixels } from "./pictureJobs.js";
import type { PictureWorker } from "./pictureWorker.js";
import type { ThumbnailSettings } from "./thumbnailOptions.js";

const download = /* @__PURE__ */ new Download("encodes pictures", "PictureWorker", () => import("./pictureWorker.js"));

/** Encodes and decodes pictures. The code that does so is downloaded when the first picture is wanted. */
export class PictureCodec {
    private _worker?: PictureWorker;
    private _isDisposed = false;

    public constructor(
        private readonly _settings: ThumbnailSettings,
        private readonly _report: Report,
    ) {}

    /** Starts the download and the worker ahead of a job. The job reports a download that fails. */
    public prepare(): void {
        this._workerAsync().catch(() => {});
    }

    /** Encodes a frame or pixels to a file. */
    public async encodeAsync(job: IEncodeJob): Promise<IPicture> {
        return (await this._workerAsync()).runAsync(job);
    }

    /** Has the browser decode a file. */
    public async decodeAsync(picture: IPicture): Promise<IPixels> {
        return (await this._workerAsync()).runAsync(picture);
    }

    /** Ends the worker once it has answered. Later jobs run on the main thread. */
    public dispose(): void {
        this._isDisposed = true;
        this._worker?.dispose();
    }

    private async _workerAsync(): Promise<PictureWorker> {
        if (!this._worker) {
            const { PictureWorker } = await download.getAsync();
            this._worker ??= new PictureWorker(this._settings, this._report);
            if (this._isDisposed) {
                this._worker.dispose();
            } else {
                this._worker.start();
            }
        }
        return this._worker;
    }
}
