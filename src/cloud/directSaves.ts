// Saves that a game wrote to the remote store before it had a `SyncedStore`. Each becomes an upload whose id follows
// from its key. So devices that adopt it at the same time agree, and one that is deleted is not adopted again.
import { sha256 } from "@noble/hashes/sha2.js";
import { storeDownloadAsync } from "./download.js";
import { downloadOf } from "./localCopies.js";
import { mapInParallelAsync } from "./parallel.js";
import { counterOf, type ISyncParts } from "./syncParts.js";

/** The device in the ids of adopted saves. Its numbers are hashes, so it has no head. */
const NoDevice = "000000000000";
const MaxParallelSaves = 4;

/** Moves the direct saves of each profile that a game has opened into the account. Other profiles may be other players'. */
export class DirectSaves {
    private readonly _profiles = new Set<string>();
    /** By the prefix of each game, its listing. One that has failed is dropped. */
    private readonly _listings = new Map<string, Promise<void>>();
    private readonly _listedGames = new Set<string>();
    /** The listed keys that are still to be moved, and whether the account has each one's copy. */
    private readonly _keys = new Map<string, boolean>();

    public constructor(private readonly _parts: ISyncParts) {}

    /** Whether the account may still lack a save of an opened profile. */
    public get isIncomplete(): boolean {
        return [...this._profiles].some((each) => !this._listedGames.has(gameOf(each))) || this.hasSavesToCopy;
    }

    public get hasSavesToCopy(): boolean {
        return this._keysWhere(false).length > 0;
    }

    /** Adds a profile by its prefix, `<game>/<profile>/`. Each game's keys are listed once. */
    public openAsync(profile: string): Promise<void> {
        const game = gameOf(profile);
        this._profiles.add(profile);
        let listing = this._listings.get(game);
        if (!listing) {
            listing = this._parts.remote.listDirectAsync(game).then((keys) => {
                keys.forEach((key) => this._keys.set(key, false));
                this._listedGames.add(game);
            });
            listing.catch(() => this._listings.delete(game));
            this._listings.set(game, listing);
        }
        return listing;
    }

    /**
     * Stores the saves on this device, from where they are uploaded. `present` are the ids that the remote holds.
     * False if one has gone, since another device has moved it.
     */
    public async copyAsync(present: ReadonlySet<string>): Promise<boolean> {
        await Promise.all(Array.from(this._profiles, (profile) => this.openAsync(profile)));
        const keys = this._keysWhere(false).sort((a, b) => counterOf({ key: a }) - counterOf({ key: b }));
        const errors: unknown[] = [];
        // One that cannot be read holds up no other.
        await mapInParallelAsync(keys, MaxParallelSaves, (key) =>
            this._copyAsync(key, present).catch((error) => errors.push(error)),
        );
        return errors.length > 0 ? Promise.reject(errors[0]) : keys.every((key) => this._keys.has(key));
    }

    /** Deletes each original whose upload reads back whole, or has been deleted. It says whether there was any. */
    public async deleteMovedAsync(): Promise<boolean> {
        const { remote, ledger } = this._parts;
        const keys = this._keysWhere(true);
        await mapInParallelAsync(keys, MaxParallelSaves, async (key) => {
            const id = idOf(key);
            if ((await ledger.readAsync()).deleted.has(id) || (await remote.readBackAsync(id))) {
                await remote.deleteDirectAsync(key);
                this._keys.delete(key);
            }
        });
        return keys.some((key) => !this._keys.has(key));
    }

    private async _copyAsync(key: string, present: ReadonlySet<string>): Promise<void> {
        const id = idOf(key);
        const upload = present.has(id) ? undefined : await this._parts.remote.readDirectAsync(key, id);
        if (upload === null) {
            this._keys.delete(key);
        } else if (!upload || (await storeDownloadAsync(this._parts, downloadOf(key, id, upload.length), upload))) {
            this._keys.set(key, true);
        } else {
            throw new Error(`The copy of ${JSON.stringify(key)} does not read back whole.`);
        }
    }

    private _keysWhere(isCopied: boolean): string[] {
        return [...this._keys]
            .filter(([key, each]) => each === isCopied && this._profiles.has(profileOf(key)))
            .map(([key]) => key);
    }
}

/** `<game>/<profile>/` for a key or prefix of a profile's saves, data or reported conflicts; otherwise empty. */
export function profileOf(key: string): string {
    return /^[^/]+\/[^/]+\/(?=(saves|data|reported)\/)/.exec(key)?.[0] ?? "";
}

export function gameOf(key: string): string {
    return key.slice(0, key.indexOf("/") + 1);
}

function idOf(key: string): string {
    const hash = sha256(new TextEncoder().encode(key));
    return `${NoDevice}-${1 + hash.subarray(0, 6).reduce((number, byte) => number * 256 + byte, 0)}`;
}
