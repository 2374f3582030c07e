import type { Nullable } from "@babylonjs/core/types.js";
import type { Result } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";

/** The result of `loading`, or of `startAsync` when there is no save to load, with the issues of both. */
export async function continueAsync(
    loading: Promise<Result<{ info: ISlotInfo }>>,
    startAsync: () => Promise<Result>,
): Promise<Result<{ info: Nullable<ISlotInfo> }>> {
    const loaded = await loading;
    if (loaded.status !== "notFound") {
        return loaded;
    }
    const started = await startAsync();
    const issues = [...loaded.issues, ...started.issues];
    return started.ok ? { ...started, issues, info: null } : { ...started, issues };
}
