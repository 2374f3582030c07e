// The picture worker's entry. It is bundled alone, and imports nothing of Babylon.
import { shrinkOnGpu } from "./gpuShrink.js";
import { type Job, runJobAsync, type WorkerMessage } from "./pictureJobs.js";

function post(message: WorkerMessage, transfer: Transferable[] = []): void {
    self.postMessage(message, { transfer });
}

/** Has the GPU shrink a frame that is more than twice the picture's size. The job itself shrinks any other. */
function withSmallSource(job: Job): Job {
    if ("source" in job && "close" in job.source && job.source.width > 2 * job.width) {
        const source = shrinkOnGpu(job.source, job);
        if (source) {
            job.source.close();
            return { ...job, source };
        }
    }
    return job;
}

self.onmessage = async ({ data: { id, job } }: MessageEvent<{ id: number; job: Job }>) => {
    try {
        const result = await runJobAsync(withSmallSource(job));
        post({ id, result }, [("bytes" in result ? result.bytes : result.data).buffer]);
    } catch (error) {
        post({ id, error: String(error) });
    }
};

post("ready");
