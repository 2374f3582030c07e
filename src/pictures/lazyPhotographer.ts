import type { Nullable } from "@babylonjs/core/types.js";
import { Download } from "../common/download.js";
import type { Photographer } from "./photographer.js";
import { Shot, skipped, type View } from "./shot.js";

const download = /* @__PURE__ */ new Download("reads frames", "Photographer", () => import("./photographer.js"));

/** Downloads the code that reads frames, which a game starts as it is made. A failure is left to the next call. */
export async function downloadPhotographerAsync(): Promise<void> {
    await download.getAsync().catch(() => {});
}

/** A `Photographer` whose code may still be on its way. Shots that come sooner wait for it. */
export class LazyPhotographer {
    private readonly _args: ConstructorParameters<typeof Photographer>;
    private readonly _early = new Set<Shot>();
    private _photographer: Nullable<Photographer> = null;

    public constructor(...args: ConstructorParameters<typeof Photographer>) {
        this._args = args;
    }

    public get scene(): Photographer["scene"] {
        return this._args[0];
    }

    /** Pictures the viewport of `view`'s camera in the next frame that can be read. */
    public shoot(view: View): Shot {
        const shot = new Shot(view);
        shot.wait(this._args[1].maxWaitMs, () => this._early.delete(shot));
        this._early.add(shot);
        if (!this._handOver()) {
            void downloadPhotographerAsync().then(() => this._handOver());
        }
        return shot;
    }

    /** Gives up on the frames that have not come; `reason` is what happened first. */
    public dispose(reason: string): void {
        this._early.forEach((shot) => shot.settle(skipped(`${reason} before its frame came`)));
        this._photographer?.dispose(reason);
    }

    private _handOver(): boolean {
        const downloaded = download.code?.Photographer;
        for (const shot of downloaded ? this._early : []) {
            this._early.delete(shot);
            (this._photographer ??= new downloaded!(...this._args)).shoot(shot);
        }
        return downloaded !== undefined;
    }
}
