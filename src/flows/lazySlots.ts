import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { Report } from "../common/issues.js";
import { guard } from "../common/notify.js";
import { failWith, type Result } from "../common/result.js";
import type { IStorageSettings } from "../slots/context.js";
import type { IWriteRequest, Saved } from "../slots/saveJob.js";
import type { ISlotsHost, Slots } from "../slots/slots.js";
import type { IFlowSettings } from "./context.js";
import { later, type LaterCode } from "./later.js";

type Settings = IFlowSettings & IStorageSettings & Pick<ISlotsHost, "backups" | "autosaveSlots">;

/** A game's `Slots`, whose code may still be on its way. Calls reach it in their order, and at once when it is there. */
export class LazySlots {
    /** Fires when the current profile's listing would give something else. */
    public readonly changed = new Observable<void>(() => this.tell((slots) => slots.changes.listen()));

    private _slots: Slots | undefined;
    private _profile: string;
    /** How many saves and profile data wait for the code. */
    private _earlyWrites = 0;

    public constructor(
        settings: Settings,
        private readonly _report: Report,
        onSlotChanged: (slot: string) => void,
    ) {
        this._profile = settings.profile;
        later.whenThere(({ Slots, combine }) => {
            this._slots = new Slots({
                ...settings,
                report: _report,
                changed: this.changed,
                combine: (older, newer) => combine(older, newer, settings, _report),
                onSlotChanged: (profile, slot) => profile === this._profile && onSlotChanged(slot),
            });
        });
    }

    public get profile(): string {
        return this._profile;
    }

    public set profile(name: string) {
        this._profile = name;
        this.tell((slots) => (slots.profile = name));
    }

    /** Whether a save or profile data is waiting or being written. */
    public get isSaving(): boolean {
        return this._earlyWrites > 0 || this._slots?.isSaving === true;
    }

    /** Makes a call that has no result. It goes on waiting while the download fails. */
    public tell(call: (slots: Slots) => void): void {
        later.whenThere(() => call(this._slots!));
    }

    /** Makes a call that has a result, which is "storageFailed" if the download fails. */
    public askAsync<T>(call: (slots: Slots, code: LaterCode) => Promise<Result<T>>): Promise<Result<T>> {
        return later.runAsync((code) => call(this._slots!, code)).catch(failWith);
    }

    /** `Slots.writeAsync`. */
    public writeAsync(request: IWriteRequest): Promise<Result<Saved>> {
        const { slot } = request;
        if (later.code || slot === null) {
            return this._writeAsync((slots) => slots.writeAsync(request));
        }
        const result = this._writeAsync((slots) => slots.writeAsync({ ...request, onSlot: () => {} }));
        guard("An observer", () => request.onSlot(slot), this._report);
        return result;
    }

    /** `Slots.writeProfileAsync`. */
    public writeProfileAsync(data: unknown): Promise<Result> {
        return this._writeAsync((slots) => slots.writeProfileAsync(data));
    }

    /** `Slots.noteParting`. It is for a game in progress, which has the code. */
    public noteParting(playTimeMs: number): ((result: Result) => void) | undefined {
        return this._slots?.noteParting(playTimeMs);
    }

    private _writeAsync<T>(call: (slots: Slots) => Promise<Result<T>>): Promise<Result<T>> {
        if (later.code) {
            return call(this._slots!);
        }
        this._earlyWrites++;
        return this.askAsync(call).finally(() => this._earlyWrites--);
    }
}
