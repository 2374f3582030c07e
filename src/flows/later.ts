import type { IDisposable } from "@babylonjs/core/scene.js";
import { Download } from "../common/download.js";
import { messageOf, type Report } from "../common/issues.js";
import { setOwnTimeout } from "../common/ownCallbacks.js";

const [FirstRetryMs, LongestRetryMs] = [1000, 30_000];

/** The code that stores and loads saves, restores objects and loads cells. No game is in progress before it has arrived. */
export const later = /* @__PURE__ */ new Download(
    "saves and loads",
    "runTransitionAsync",
    () => import("./laterCode.js"),
);

/** What `later` gives. */
export type LaterCode = NonNullable<typeof later.code>;

/** Downloads `later` ahead of the calls that need it. Until disposed, it names each failure and tries again. */
export function downloadLaterCode(report: Report): IDisposable {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isDisposed = false;
    const attempt = (retryMs: number): void =>
        void later.getAsync().catch((error: unknown) => {
            if (!isDisposed) {
                timer = setOwnTimeout(() => attempt(Math.min(2 * retryMs, LongestRetryMs)), retryMs);
                report({ code: "downloadFailed", message: messageOf(error) });
            }
        });
    attempt(FirstRetryMs);
    return {
        dispose: () => {
            isDisposed = true;
            clearTimeout(timer);
        },
    };
}
