import type { Nullable } from "@babylonjs/core/types.js";
import { messageOf, type Report } from "../common/issues.js";
import type { ISaveStore } from "../common/saveStore.js";
import { IndexedDbStore } from "./indexedDbStore.js";
import { MemoryStore } from "./memoryStore.js";

/** The store of a game that names none: IndexedDB, or memory where that is missing or cannot open. */
export class DefaultStore implements ISaveStore {
    private readonly _database = new IndexedDbStore();
    private readonly _chosen: Promise<ISaveStore>;
    private _store: ISaveStore | undefined;

    /** `report` is never called before the constructor has returned. */
    public constructor(report: Report) {
        this._chosen = this._database.readAsync("", 0).then(
            () => (this._store = this._database),
            (error) => {
                this._store = new MemoryStore();
                const message =
                    `Saves are kept in memory and end with this page or process, as IndexedDB did not open ` +
                    `(${messageOf(error)}). Outside a browser, pass a store, such as a FileStore.`;
                report({ code: "notDurable", message });
                return this._store;
            },
        );
    }

    public get isDurable(): boolean {
        return this._store?.isDurable ?? true;
    }

    public listAsync(prefix: string): Promise<string[]> {
        return this._use((store) => store.listAsync(prefix));
    }

    public readAsync(key: string, maxBytes?: number): Promise<Nullable<Uint8Array>> {
        return this._use((store) => store.readAsync(key, maxBytes));
    }

    public createAsync(key: string, bytes: Uint8Array): Promise<boolean> {
        return this._use((store) => store.createAsync(key, bytes));
    }

    public deleteAsync(key: string): Promise<void> {
        return this._use((store) => store.deleteAsync(key));
    }

    public dispose(): void {
        this._database.dispose();
    }

    /** Awaits nothing once the store is chosen, for the sake of `pagehide`. */
    private _use<T>(work: (store: ISaveStore) => Promise<T>): Promise<T> {
        return this._store ? work(this._store) : this._chosen.then(work);
    }
}
