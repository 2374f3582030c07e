import type { Nullable } from "@babylonjs/core/types.js";
import source from "virtual:worker-source";
import { Download } from "../common/download.js";
import { messageOf, type Report } from "../common/issues.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";
import type { IPicture } from "../common/picture.js";
import type { IEncodeJob, IPixels, Job, WorkerMessage } from "./pictureJobs.js";
import type { ThumbnailSettings } from "./thumbnailOptions.js";

const download = /* @__PURE__ */ new Download("encodes pictures", "runJobAsync", () => import("./pictureJobs.js"));

/** A worker that leaves a job unanswered for this long is given up, in milliseconds. */
const MaxSilenceMs = 30_000;

type Timer = ReturnType<typeof setTimeout>;

interface ITask {
    readonly job: Job;
    readonly resolve: (result: IPicture | IPixels | Promise<IPicture | IPixels>) => void;
    readonly reject: (error: Error) => void;
    /** Moves the job to the main thread if the worker is slow to start. */
    startTimer?: Timer;
}

/** Runs picture jobs in a worker or, where that fails, on the main thread. */
export class PictureWorker {
    private readonly _tasks = new Map<number, ITask>();
    private _state: "unstarted" | "starting" | "ready" | "gone" = "unstarted";
    private _worker: Nullable<Worker> = null;
    private _blobUrl = "";
    private _watchdog?: Timer;
    private _nextId = 0;
    private _isDisposed = false;

    public constructor(
        private readonly _settings: ThumbnailSettings,
        private readonly _report: Report,
    ) {}

    /** Starts the worker. Call it before the first job. */
    public start(): void {
        if (this._state !== "unstarted") {
            return;
        }
        if (typeof Worker === "undefined") {
            this._state = "gone";
            return;
        }
        this._state = "starting";
        const { workerUrl } = this._settings;
        try {
            this._blobUrl = workerUrl ? "" : URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
            this._worker = new Worker(workerUrl ?? this._blobUrl);
            this._worker.onmessage = ({ data }) => this._receive(data);
            this._worker.onerror = (event) => {
                event.preventDefault();
                this._fail(event.message || `${workerUrl ?? "its blob URL"} is forbidden or did not load`);
            };
            this._watch();
        } catch (error) {
            this._fail(messageOf(error));
        }
    }

    /** Encodes a frame or pixels to a file, or has the browser decode a file to pixels. */
    public runAsync(job: IEncodeJob): Promise<IPicture>;
    public runAsync(job: IPicture): Promise<IPixels>;
    public runAsync(job: Job): Promise<IPicture | IPixels> {
        return new Promise((resolve, reject) => {
            const id = this._nextId++;
            const task: ITask = { job, resolve, reject };
            this._tasks.set(id, task);
            if (this._state === "gone") {
                this._runHere(id, task);
            } else if (this._state === "ready") {
                this._post(id, task);
            } else {
                // A frame that is handed over is lost if the worker then turns out to be forbidden, so the job waits
                // for it, but not for so long that its save gives up.
                task.startTimer = setOwnTimeout(() => this._runHere(id, task), this._settings.maxWaitMs / 2);
            }
        });
    }

    /** Ends the worker once it has answered. Later jobs run on the main thread. */
    public dispose(): void {
        this._isDisposed = true;
        if (this._state !== "ready" || this._tasks.size === 0) {
            this._end();
        }
    }

    private _runHere(id: number, task: ITask): void {
        clearTimeout(task.startTimer);
        this._tasks.delete(id);
        task.resolve(download.runAsync(({ runJobAsync }) => runJobAsync(task.job)));
    }

    private _post(id: number, { job, startTimer }: ITask): void {
        clearTimeout(startTimer);
        this._worker!.postMessage({ id, job }, "source" in job && !("data" in job.source) ? [job.source] : []);
        if (this._watchdog === undefined) {
            this._watch();
        }
    }

    private _receive(message: WorkerMessage): void {
        if (message === "ready") {
            this._state = "ready";
            this._tasks.forEach((task, id) => this._post(id, task));
        } else if (this._tasks.has(message?.id)) {
            // A workerUrl may serve some other script, whose messages are passed over.
            const task = this._tasks.get(message.id)!;
            this._tasks.delete(message.id);
            if (message.result) {
                task.resolve(message.result);
            } else {
                task.reject(new Error(message.error));
            }
        }
        this._watch();
        if (this._isDisposed) {
            this.dispose();
        }
    }

    /** Restarts the watchdog, which runs only while a job is unanswered. */
    private _watch(): void {
        clearTimeout(this._watchdog);
        const isOwing = this._state === "starting" || this._tasks.size > 0;
        this._watchdog = isOwing ? setOwnTimeout(() => this._fail("it does not answer"), MaxSilenceMs) : undefined;
    }

    private _fail(cause: string): void {
        this._end();
        if (!this._isDisposed) {
            const advice = 'Under a content security policy, serve "babylon-continuity/worker.js" and set workerUrl.';
            const message = `The picture worker failed (${cause}), so the main thread does its work. ${advice}`;
            this._report({ code: "workerFailed", message });
        }
    }

    private _end(): void {
        this._state = "gone";
        if (this._worker) {
            this._worker.onmessage = this._worker.onerror = null;
            this._worker.terminate();
        }
        if (this._blobUrl) {
            URL.revokeObjectURL(this._blobUrl);
        }
        this._tasks.forEach((task, id) => this._runHere(id, task));
        this._watch();
    }
}
