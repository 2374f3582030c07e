import { setOwnTimeout } from "../common/ownCallbacks.js";

/** The object store of each blob's length, by key. */
export const Lengths = "lengths";
/** The object store of the blobs' bytes, by `[key, index]`. */
export const Chunks = "chunks";

/** How long each `open` may stay unanswered before the next is made. WebKit is known to ignore one. */
const OpenTimeoutsMs = [2000, 6000, 16_000];
/** The pause before an `open` that follows a failed one. */
const ReopenDelayMs = 100;
/** A connection whose transaction takes longer than this may be dead, so later calls get a new one. */
const StallMs = 10_000;

/** A connection to a save database that opens again when it has failed to open, was closed, or has died. */
export class Connection {
    private _database: IDBDatabase | undefined;
    private _opening: Promise<IDBDatabase> | undefined;
    private _isDisposed = false;

    public constructor(private readonly _name: string) {}

    /**
     * Runs `work`, which begins one transaction. While the database is open it does so before this returns.
     * If the connection turns out to be dead, `work` runs once more on a new one.
     */
    public async useAsync<T>(work: (database: IDBDatabase) => Promise<T>, mayRetry = true): Promise<T> {
        if (this._isDisposed) {
            throw new Error("The IndexedDbStore has been disposed.");
        }
        const database = this._database ?? (await this._openAsync());
        const timer = setOwnTimeout(() => this._forget(database), StallMs);
        try {
            return await work(database);
        } catch (error) {
            if (!isTransient(error) && !isClosed(database)) {
                throw error;
            }
            this._forget(database);
            if (!mayRetry || this._isDisposed) {
                throw error;
            }
            return this.useAsync(work, false);
        } finally {
            clearTimeout(timer);
        }
    }

    /** Closes the database once the work that has been asked for is done. */
    public dispose(): void {
        this._isDisposed = true;
        this._database?.close();
        this._opening?.then(
            (database) => database.close(),
            () => {},
        );
    }

    private _openAsync(): Promise<IDBDatabase> {
        this._opening ??= this._openWithRetriesAsync().finally(() => (this._opening = undefined));
        return this._opening;
    }

    private async _openWithRetriesAsync(): Promise<IDBDatabase> {
        if (!globalThis.indexedDB) {
            throw new Error("There is no IndexedDB here. Outside a browser, pass a store, such as a FileStore.");
        }
        for (let attempt = 0; ; attempt++) {
            try {
                return (this._database = await this._connectAsync(OpenTimeoutsMs[attempt]));
            } catch (error) {
                if (!isTransient(error) || attempt === OpenTimeoutsMs.length - 1) {
                    throw error;
                }
            }
            await new Promise<void>((resolve) => setOwnTimeout(resolve, ReopenDelayMs));
        }
    }

    private _connectAsync(timeoutMs: number): Promise<IDBDatabase> {
        return new Promise((resolve, reject) => {
            const request = indexedDB.open(this._name, 1);
            const forget = (): void => this._forget(request.result);
            const timer = setOwnTimeout(() => {
                reject(new DOMException("IndexedDB does not answer.", "UnknownError"));
                request.addEventListener("success", forget);
            }, timeoutMs);
            request.onupgradeneeded = () => [Lengths, Chunks].forEach((name) => request.result.createObjectStore(name));
            request.addEventListener("error", () => {
                clearTimeout(timer);
                reject(request.error);
            });
            request.addEventListener("success", () => {
                clearTimeout(timer);
                // Another tab that wants to delete or upgrade the database would wait for us for ever.
                request.result.onversionchange = request.result.onclose = forget;
                resolve(request.result);
            });
        });
    }

    /** Transactions that are under way still finish. */
    private _forget(database: IDBDatabase): void {
        database.close();
        if (this._database === database) {
            this._database = undefined;
        }
    }
}

/** The IndexedDB specification gives this name to failures that may pass, such as a lost storage process. */
function isTransient(error: unknown): boolean {
    return (error as Error).name === "UnknownError";
}

/** No property tells; a closed connection refuses a transaction. */
function isClosed(database: IDBDatabase): boolean {
    try {
        database.transaction(Lengths);
        return false;
    } catch {
        return true;
    }
}
