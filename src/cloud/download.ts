import type { Nullable } from "@babylonjs/core/types.js";
import { downloadOf, type ILocalCopy } from "./localCopies.js";
import { isWhole, type RemoteCopies, type Upload } from "./remoteCopies.js";
import type { ISyncParts } from "./syncParts.js";

/** A copy that the remote has and this device lacks, of which the start has been read. */
export class Download {
    public readonly copy: ILocalCopy;
    private _whole: Promise<Nullable<Upload>> | undefined;

    public constructor(
        private readonly _remote: RemoteCopies,
        public readonly start: Upload,
    ) {
        this.copy = downloadOf(start.key!, start.id, start.length);
    }

    /** A copy of the blob or its first `maxBytes`, with no request if the start has them. Null when it has gone. */
    public async readAsync(maxBytes = Infinity): Promise<Nullable<Uint8Array>> {
        const upload = maxBytes <= this.start.bytes.length ? this.start : await this.fetchAsync();
        return upload && new Uint8Array(upload.bytes.subarray(0, maxBytes));
    }

    /** The whole upload. Callers share one request, and one that has failed is made again. */
    public fetchAsync(): Promise<Nullable<Upload>> {
        const { start } = this;
        return (this._whole ??= isWhole(start)
            ? Promise.resolve(start)
            : this._remote.readWholeAsync(start.id, start.length).catch((error) => {
                  this._whole = undefined;
                  throw error;
              }));
    }
}

/** Stores a whole upload on this device, unless it has been deleted. False if it does not read back whole. */
export async function storeDownloadAsync(
    { local, ledger }: ISyncParts,
    copy: ILocalCopy,
    upload: Upload,
): Promise<boolean> {
    // The game may delete it meanwhile, here or in another tab, and its tombstone may then have gone too.
    const isWanted = async (): Promise<boolean> => !(await ledger.readAsync()).deleted.has(upload.id);
    if (!(await isWanted())) {
        return true;
    }
    await local.writeAsync(copy, upload.bytes);
    const bytes = await local.readAsync(copy);
    const isSound = !!bytes && isWhole({ ...upload, bytes });
    if (!isSound || !(await isWanted())) {
        await local.deleteBlobAsync(copy);
    }
    return isSound;
}
