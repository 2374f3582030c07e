// Redis and MinIO on 127.0.0.1, each until the end of its test.
import { CreateBucketCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { createFolder, startProcess } from "../net/exampleServer.js";
import { until } from "../support/until.js";
import { findFreePort } from "../support/ports.js";

export async function startRedis() {
    const port = await findFreePort();
    const args = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", createFolder()];
    await startProcess("redis-server", args, {}, /Ready to accept connections/);
    return `redis://127.0.0.1:${port}`;
}

const credentials = { accessKeyId: "test-user", secretAccessKey: "test-password" };
const region = "us-east-1";

/** A client that is told everything, so that it looks nothing up. */
export const createClient = (endpoint: string, options = {}) =>
    new S3Client({ endpoint, region, credentials, forcePathStyle: true, defaultsMode: "legacy", ...options });

/** MinIO with the empty bucket "saves". `env` gives the example server that bucket. */
export async function startMinio() {
    const address = `127.0.0.1:${await findFreePort()}`;
    const settings = {
        MINIO_ROOT_USER: credentials.accessKeyId,
        MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
        MINIO_UPDATE: "off",
        MINIO_BROWSER: "off",
    };
    const args = ["server", "--address", address, "--certs-dir", createFolder(), createFolder()];
    const { kill, signal } = await startProcess("minio", args, settings, /API: /);
    const endpoint = `http://${address}`;
    const client = createClient(endpoint);
    await until(async () => (await fetch(`${endpoint}/minio/health/cluster`)).ok);
    await client.send(new CreateBucketCommand({ Bucket: "saves" }));

    /** The key of every object in the bucket. */
    async function listObjects() {
        const keys: string[] = [];
        for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket: "saves" })) {
            keys.push(...Contents.map(({ Key }) => Key!));
        }
        return keys;
    }
    const env = {
        S3_BUCKET: "saves",
        S3_ENDPOINT: endpoint,
        AWS_REGION: region,
        AWS_DEFAULTS_MODE: "legacy",
        AWS_EC2_METADATA_DISABLED: "true",
        AWS_PROFILE: undefined!,
        AWS_ACCESS_KEY_ID: credentials.accessKeyId,
        AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    };
    return { client, endpoint, env, kill, signal, listObjects };
}
