import {
    DeleteObjectCommand,
    GetObjectCommand,
    ListObjectsV2Command,
    PutObjectCommand,
    type S3Client,
    type S3ServiceException,
} from "@aws-sdk/client-s3";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Path } from "../storage/keyPaths.js";
import type { IFileTree } from "../storage/pathStore.js";

/** How often a write is repeated that Amazon S3 refused with 409, because another of the same key was under way. */
const MaxConflictRetries = 4;

/** The objects under one prefix of a bucket. */
export class Bucket implements IFileTree {
    public constructor(
        private readonly _client: S3Client,
        private readonly _name: string,
        private readonly _root: Path,
    ) {}

    public async listAsync(folders: Path): Promise<Path[]> {
        const { Bucket, Key: Prefix } = this._locate([...folders, ""]);
        const paths: Path[] = [];
        let ContinuationToken: string | undefined;
        do {
            const page = await this._client.send(new ListObjectsV2Command({ Bucket, Prefix, ContinuationToken }));
            page.Contents?.forEach(({ Key }) => paths.push(Key!.split("/").slice(this._root.length)));
            ContinuationToken = page.NextContinuationToken;
        } while (ContinuationToken);
        return paths;
    }

    public async readAsync(path: Path, start: number, maxBytes: number): Promise<Nullable<Uint8Array>> {
        // A range cannot be empty, so a read of no bytes asks for one.
        const last = maxBytes === Infinity ? "" : start + Math.max(maxBytes, 1) - 1;
        const Range = start > 0 || last !== "" ? `bytes=${start}-${last}` : undefined;
        try {
            const { Body } = await this._client.send(new GetObjectCommand({ ...this._locate(path), Range }));
            return (await Body!.transformToByteArray()).subarray(0, maxBytes);
        } catch (error) {
            // A missing bucket is 404 too, but it must not pass for a missing save.
            if ((error as Error).name === "NoSuchKey") {
                return null;
            }
            // The object ends before the range begins.
            if (statusOf(error) === 416) {
                return new Uint8Array();
            }
            throw error;
        }
    }

    public async createAsync(path: Path, bytes: Uint8Array, retries = 0): Promise<boolean> {
        try {
            await this._client.send(new PutObjectCommand({ ...this._locate(path), Body: bytes, IfNoneMatch: "*" }));
            return true;
        } catch (error) {
            const { name, message, $metadata } = error as S3ServiceException;
            if (statusOf(error) === 412) {
                // The SDK repeats a request whose answer was lost, and the repeat then meets this write's own object.
                const stored = ($metadata.attempts ?? 1) > 1 && (await this.readAsync(path, 0, Infinity));
                return !!stored && Buffer.compare(stored, bytes) === 0;
            }
            if (statusOf(error) === 409 && retries < MaxConflictRetries) {
                return this.createAsync(path, bytes, retries + 1);
            }
            const isFull = statusOf(error) === 507 || name.endsWith("QuotaExceeded");
            throw isFull ? Object.assign(new Error(message, { cause: error }), { name: "QuotaExceededError" }) : error;
        }
    }

    public async deleteAsync(path: Path): Promise<void> {
        await this._client.send(new DeleteObjectCommand(this._locate(path)));
    }

    private _locate(path: Path): { Bucket: string; Key: string } {
        return { Bucket: this._name, Key: [...this._root, ...path].join("/") };
    }
}

function statusOf(error: unknown): number | undefined {
    return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
}
