import { openDB, unwrap } from "idb";

/** The object store of each blob's length, by key. */
export const Lengths = "lengths";
/** The object store of the blobs' bytes, by `[key, index]`. */
export const Chunks = "chunks";

/** A connection to a save database that opens again when the browser or another tab has closed it. */
export class Connection {
    private _database: IDBDatabase | undefined;
    private _opening: Promise<IDBDatabase> | undefined;
    private _isDisposed = false;

    public constructor(private readonly _name: string) {}

    /** Runs `work`, which begins one transaction. While the database is open it does so before this returns. */
    public async useAsync<T>(work: (database: IDBDatabase) => Promise<T>): Promise<T> {
        if (this._isDisposed) {
            throw new Error("The IndexedDbStore has been disposed.");
        }
        const database = this._database ?? (await this._openAsync());
        try {
            return await work(database);
        } catch (error) {
            if (this._isDisposed || !isClosed(database)) {
                throw error;
            }
            this._forget(database);
            return work(this._database ?? (await this._openAsync()));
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
        this._opening ??= this._connectAsync().finally(() => (this._opening = undefined));
        return this._opening;
    }

    private async _connectAsync(): Promise<IDBDatabase> {
        const opened = await openDB(this._name, 1, {
            upgrade: (created) => [Lengths, Chunks].forEach((name) => created.createObjectStore(name)),
            // Another tab wants to delete or upgrade the database, and would wait for us for ever.
            blocking: () => this._forget(database),
            terminated: () => this._forget(database),
        });
        const database: IDBDatabase = unwrap(opened);
        this._database = database;
        return database;
    }

    private _forget(database: IDBDatabase): void {
        database.close();
        if (this._database === database) {
            this._database = undefined;
        }
    }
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
