import {
    DeleteObjectCommand,
    GetObjectCommand,
    ListObjectsV2Command,
    PutObjectCommand,
    type S3Client,
    type S3ServiceException,
} from "@aws-sdk/client-s3";
import type { Nullable } from "@babylonjs/core/types.js";
import { setTimeout } from "node:timers/promises";
import { namedError } from "../common/storeErrors.js";
import type { Path } from "../storage/keyPaths.js";
import type { IFileTree } from "../storage/pathStore.js";

/** The pauses before a write is repeated that Amazon S3 refused with 409, as another of the same key was under way. */
const ConflictDelaysMs = [20, 100, 400, 1500];

/** The objects under one prefix of a bucket. */
export class Bucket implements IFileTree {
    public constructor(
        private readonly _client: S3Client,
        private readonly _name: string,
        private readonly _root: Path,
    ) {}

    public async listAsync(folders: Path, abortSignal?: AbortSignal): Promise<Path[]> {
        const { Bucket, Key: Prefix } = this._locate([...folders, ""]);
        const paths: Path[] = [];
        let ContinuationToken: string | undefined;
        do {
            const page = await this._client.send(new ListObjectsV2Command({ Bucket, Prefix, ContinuationToken }), {
                abortSignal,
            });
            page.Contents?.forEach(({ Key }) => paths.push(Key!.split("/").slice(this._root.length)));
            ContinuationToken = page.NextContinuationToken;
        } while (ContinuationToken);
        return paths;
    }

    public async readAsync(
        path: Path,
        start: number,
        maxBytes: number,
        abortSignal?: AbortSignal,
    ): Promise<Nullable<Uint8Array>> {
        // A range cannot be empty, so a read of no bytes asks for one.
        const last = maxBytes === Infinity ? "" : start + Math.max(maxBytes, 1) - 1;
        const Range = start > 0 || last !== "" ? `bytes=${start}-${last}` : undefined;
        try {
            const { Body } = await this._client.send(new GetObjectCommand({ ...this._locate(path), Range }), {
                abortSignal,
            });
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

    public async createAsync(path: Path, bytes: Uint8Array, abortSignal?: AbortSignal): Promise<boolean> {
        let mayBeStored = false;
        for (let conflicts = 0; ; conflicts++) {
            try {
                const command = new PutObjectCommand({ ...this._locate(path), Body: bytes, IfNoneMatch: "*" });
                await this._client.send(command, { abortSignal });
                return true;
            } catch (error) {
                const { name, message, $metadata } = error as Partial<S3ServiceException> & Error;
                const status = statusOf(error);
                // The SDK repeats a request whose answer was lost, so any later refusal may be due to this write's own object.
                mayBeStored ||= ($metadata?.attempts ?? 1) > 1;
                if (status === 409 && conflicts < ConflictDelaysMs.length) {
                    await setTimeout(ConflictDelaysMs[conflicts], undefined, { signal: abortSignal });
                    continue;
                }
                const stored = mayBeStored && (await this.readAsync(path, 0, Infinity, abortSignal));
                const isStored = !!stored && Buffer.compare(stored, bytes) === 0;
                if (isStored || status === 412) {
                    return isStored;
                }
                const isFull = status === 507 || name.endsWith("QuotaExceeded");
                throw isFull ? namedError("QuotaExceededError", message, { cause: error }) : error;
            }
        }
    }

    public async deleteAsync(path: Path, abortSignal?: AbortSignal): Promise<void> {
        await this._client.send(new DeleteObjectCommand(this._locate(path)), { abortSignal });
    }

    private _locate(path: Path): { Bucket: string; Key: string } {
        return { Bucket: this._name, Key: [...this._root, ...path].join("/") };
    }
}

function statusOf(error: unknown): number | undefined {
    return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
}
