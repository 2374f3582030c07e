// The picture worker's entry. It is bundled alone, and imports nothing of Babylon.
import { type Job, runJobAsync, type WorkerMessage } from "./pictureJobs.js";

function post(message: WorkerMessage, transfer: Transferable[] = []): void {
    self.postMessage(message, { transfer });
}

self.onmessage = async ({ data: { id, job } }: MessageEvent<{ id: number; job: Job }>) => {
    try {
        const result = await runJobAsync(job);
        post({ id, result }, [("bytes" in result ? result.bytes : result.data).buffer]);
    } catch (error) {
        post({ id, error: String(error) });
    }
};

post("ready");
