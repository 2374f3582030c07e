import type { S3Client } from "@aws-sdk/client-s3";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkText } from "../common/checks.js";
import type { ISaveStore } from "../common/saveStore.js";
import { storeLinks } from "../common/storeLink.js";
import { PathStore } from "../storage/pathStore.js";
import { Bucket } from "./bucket.js";

/** Where an `S3Store` keeps its saves. */
export interface IS3StoreOptions {
    /** The name of a bucket that exists. */
    bucket: string;
    /** A folder in the bucket, such as "games/saves", with or without a closing "/". Default: the whole bucket. */
    prefix?: string;
}

/**
 * Keeps saves in an S3 bucket, which any number of servers may share. It runs in Node, and the service must honour
 * `If-None-Match` on writes, as Amazon S3 and MinIO do. If another service rejects the SDK's checksum headers, set the
 * client's `requestChecksumCalculation` and `responseChecksumValidation` to "WHEN_REQUIRED".
 */
export class S3Store implements ISaveStore {
    /** True: saves outlive the process. */
    public readonly isDurable: boolean = true;

    private readonly _store: PathStore;

    /** `client` is an `S3Client` of `@aws-sdk/client-s3`, and stays yours to destroy. */
    public constructor(client: S3Client, options: IS3StoreOptions) {
        check(typeof client?.send === "function", "client", "an S3Client", client);
        const bucket = checkText("bucket", options?.bucket);
        const { prefix = "" } = options;
        const isFolder = typeof prefix === "string" && !/(^|\/)\.\.?(\/|$)/.test(prefix);
        check(isFolder, "prefix", 'a path with no "." or ".." in it', prefix);
        const root = prefix.split("/").filter(Boolean);
        this._store = new PathStore(new Bucket(client, bucket, root));
        storeLinks.set(this, { place: `bucket:${[bucket, ...root].join("/")}` });
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "S3Store";
    }

    /** The keys that start with `prefix`, from every page of the listing. Objects of other programs are left out. */
    public listAsync(prefix: string, signal?: AbortSignal): Promise<string[]> {
        return this._store.listAsync(prefix, signal);
    }

    /** The blob, or its first `maxBytes`, of which no more is fetched; null when there is none. */
    public readAsync(key: string, maxBytes?: number, signal?: AbortSignal): Promise<Nullable<Uint8Array>> {
        return this._store.readAsync(key, maxBytes, signal);
    }

    /** Resolves once the service has the whole object. False when the key exists. */
    public createAsync(key: string, bytes: Uint8Array, signal?: AbortSignal): Promise<boolean> {
        return this._store.createAsync(key, bytes, signal);
    }

    /** Does nothing when there is no such key. */
    public deleteAsync(key: string, signal?: AbortSignal): Promise<void> {
        return this._store.deleteAsync(key, signal);
    }
}
