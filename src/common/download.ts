import { messageOf } from "./issues.js";
import { setOwnTimeout } from "./ownCallbacks.js";
import { Failure } from "./result.js";

/** A download that has not ended after this long has failed, so that no call waits for ever. In milliseconds. */
const MaxDownloadMs = 30_000;

interface IWaiting<T> {
    use(code: T): void;
    /** Without it, the work goes on waiting when the download fails. */
    reject?(failure: Failure): void;
}

/** A module that a game's bundler keeps out of the first download. Work that needs it runs in the order of the calls. */
export class Download<T extends object> {
    private _code: T | undefined;
    private _waiting: IWaiting<T>[] = [];
    private _isUnderWay = false;
    private _failureCount = 0;

    /** `_purpose` completes "The code that …", and `_exportName` is any name that the module exports. */
    public constructor(
        private readonly _purpose: string,
        private readonly _exportName: NoInfer<keyof T>,
        private readonly _importAsync: () => Promise<T>,
    ) {}

    /** The module, once it has arrived and the work that waited for it has run. */
    public get code(): T | undefined {
        return this._waiting.length === 0 ? this._code : undefined;
    }

    /** Runs `work` in this call if the module is there, and otherwise whenever it arrives. It must not throw. */
    public whenThere(work: (code: T) => void): void {
        void (this.code ? work(this.code) : this._waiting.push({ use: work }));
    }

    /**
     * Runs `work` in this call if the module is there. Otherwise it starts the download, also after one that failed,
     * and rejects with "storageFailed" if that fails.
     */
    public runAsync<R>(work: (code: T) => R | PromiseLike<R>): Promise<R> {
        const runAsync = async (code: T): Promise<R> => work(code);
        return this.code
            ? runAsync(this.code)
            : new Promise((resolve, reject) => {
                  this._waiting.push({ use: (code) => resolve(runAsync(code)), reject });
                  this._start();
              });
    }

    /** The module, as `runAsync` gets it. */
    public getAsync(): Promise<T> {
        return this.runAsync((code) => code);
    }

    /** Takes the module, and runs the work that has waited for it. */
    public provide(code: T): void {
        this._code = code;
        // Each stays listed while it runs, so that a call which it causes comes after the earlier ones.
        for (const { use } of this._waiting) {
            use(code);
        }
        this._waiting = [];
    }

    private _start(): void {
        if (this._isUnderWay || this._code) {
            return;
        }
        this._isUnderWay = true;
        let timer: ReturnType<typeof setTimeout>;
        new Promise((resolve, reject) => {
            timer = setOwnTimeout(() => reject(`no answer within ${MaxDownloadMs} ms`), MaxDownloadMs);
            // A module that comes after its time is taken all the same.
            this._fetchAsync().then((code) => resolve(this.provide(code)), reject);
        })
            .catch((error: unknown) => this._onFailed(error))
            .then(() => clearTimeout(timer));
    }

    /** Chromium and Firefox never ask twice for a module that failed. Their errors give its address, which a query makes new. */
    private async _fetchAsync(): Promise<T> {
        try {
            return await this._importAsync();
        } catch (error) {
            const address = /dynamically imported module: (http[^?#]+)$/.exec(messageOf(error))?.[1];
            const code =
                address &&
                this._failureCount > 0 &&
                (await import(/* webpackIgnore: true */ /* @vite-ignore */ `${address}?retry=${this._failureCount}`));
            // A bundler may have put the module into a chunk that exports it under other names.
            if (code && this._exportName in code) {
                return code;
            }
            throw error;
        }
    }

    private _onFailed(error: unknown): void {
        const message = `The code that ${this._purpose} did not download: ${messageOf(error)}`;
        this._isUnderWay = false;
        this._failureCount++;
        this._waiting.forEach(({ reject }) => reject?.(new Failure("storageFailed", message)));
        this._waiting = this._waiting.filter(({ reject }) => !reject);
    }
}
