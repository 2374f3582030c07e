// A profile's data is the one slot of a folder of its own, and so has copies and backups as a save has.
import type { IIssue } from "../common/issues.js";
import type { Failure } from "../common/result.js";
import { decodeProfileData, encodeProfileData } from "../format/saveFile.js";
import type { ISeal } from "../format/seal.js";
import { runNow, runSlicedAsync } from "../format/steps.js";
import { findGoodAsync, type ICopy, openAsync } from "./copies.js";
import type { CopyIndex } from "./copyIndex.js";
import { readOrderAsync } from "./reading.js";
import { sealAsync } from "./sealing.js";
import type { IWriteJob } from "./write.js";

export const DataSlot = "profile";

export function createDataJob(data: unknown, seal: ISeal): IWriteJob<object> {
    return {
        chooseSlot: () => DataSlot,
        prepareNow: () => ({ bytes: runNow(seal.close(runNow(encodeProfileData(data)))), fields: {} }),
        prepareAsync: async () => ({
            bytes: await sealAsync(seal, await runSlicedAsync(encodeProfileData(data))),
            fields: {},
        }),
    };
}

/** The data is undefined when it was never written. */
export async function readDataAsync(index: CopyIndex, issues: IIssue[]): Promise<{ data: unknown }> {
    const read = async (copy: ICopy): Promise<{ data: unknown } | null> => {
        const opened = await openAsync(index.store, copy, "body");
        return opened && { data: await runSlicedAsync(decodeProfileData(opened.bytes, opened.front)) };
    };
    const faults: Failure[] = [];
    const listAsync = (): Promise<readonly ICopy[]> => readOrderAsync(index, DataSlot);
    const found = await findGoodAsync(await listAsync(), listAsync, read, faults);
    index.reportIfNotSynced(issues);
    if (faults.length > 0) {
        if (!found) {
            throw faults[0];
        }
        const message = `A backup of the profile's data stands in for a later copy. ${faults[0].message}`;
        issues.push({ code: "loadedBackup", message });
    }
    return found?.value ?? { data: undefined };
}
