import { checkChoice, checkInteger, checkName } from "../common/checks.js";
import type { ISave } from "../common/records.js";
import { Failure, type Result } from "../common/result.js";
import { type IScope, type ISlotInfo, type SaveKind, SaveKinds } from "../common/slotInfo.js";
import type { IReadSave } from "../slots/profile.js";
import { type Parts, partsOf } from "../state/parts.js";
import { type Call, callAsync } from "./call.js";
import type { IFlowContext } from "./context.js";
import { later } from "./later.js";
import type { IPlan } from "./transition.js";

type Loaded = { info: ISlotInfo };

/** Every kind of load: each finds its save, and hands a plan to the one transition. */
export class Loads {
    public constructor(private readonly _context: IFlowContext) {}

    public loadAsync(name: string, scope?: IScope): Promise<Result<Loaded>> {
        return this._callAsync((call) => {
            const slot = checkName("A slot's name", name);
            const parts = partsOf(scope, call.report);
            return this._context.requests.loadAsync(call, slot, parts, () => {
                const read = this._context.slots.askAsync((slots, code) =>
                    slots.readAsync(slot, (save) => code.openSave(this._context, call, save, parts), parts === null),
                );
                return this._planOfReadAsync(call, read, parts);
            });
        });
    }

    public loadLatestAsync(kind?: SaveKind): Promise<Result<Loaded>> {
        return this._callAsync((call) => {
            if (kind !== undefined) {
                checkChoice("kind", kind, SaveKinds);
            }
            return this._context.requests.loadAsync(call, null, null, () => {
                const read = this._context.slots.askAsync((slots, code) =>
                    slots.readLatestAsync(kind, (save) => code.openSave(this._context, call, save, null)),
                );
                return this._planOfReadAsync(call, read, null);
            });
        });
    }

    public retryAsync(): Promise<Result> {
        const { checkpoint } = this._context.playthrough;
        return this._callAsync((call) =>
            this._context.requests.loadAsync(call, null, null, () => {
                if (!checkpoint) {
                    throw new Failure("notFound", "There is no checkpoint in memory to retry from.");
                }
                return this._planInMemoryAsync(checkpoint, () => ({}));
            }),
        );
    }

    public rewindAsync(steps = 1): Promise<Result> {
        const { playthrough } = this._context;
        const { rewindPoints: points, epoch } = playthrough;
        return this._callAsync((call) => {
            checkInteger("steps", steps, 1);
            return this._context.requests.loadAsync(call, null, null, () => {
                if (steps > points.length) {
                    throw new Failure("notFound", `Cannot go back ${steps} rewind points: there are ${points.length}.`);
                }
                return this._planInMemoryAsync(points[points.length - steps], () => {
                    playthrough.rewindPoints = epoch === playthrough.epoch ? points.slice(0, -steps) : [];
                    return {};
                });
            });
        });
    }

    /** Loads a save that is in memory, and leaves the playthrough's slots, retries and play time alone. */
    public loadSaveAsync(save: ISave): Promise<Result> {
        return this._callAsync((call) =>
            this._context.requests.loadAsync(call, null, null, () =>
                later.runAsync(({ planOf }) => planOf(this._context, save, null, () => ({}))),
            ),
        );
    }

    private _callAsync<T extends object>(work: (call: Call) => Promise<Result<T>>): Promise<Result<T>> {
        return callAsync(this._context, (call) => {
            call.refuseWithoutAuthority();
            this._context.requests.refuseDuringNewGame();
            return work(call);
        });
    }

    private async _planOfReadAsync(
        call: Call,
        read: Promise<Result<IReadSave>>,
        wanted: Parts,
    ): Promise<IPlan<Loaded>> {
        const { slots, playthrough } = this._context;
        const atCall = { profile: slots.profile, hasRunEnded: playthrough.watchRuns() };
        const found = call.unwrap(await read);
        return later.runAsync(({ planOfReadAsync }) => planOfReadAsync(this._context, found, wanted, atCall));
    }

    private _planInMemoryAsync(save: ISave, onApplied: () => object): Promise<IPlan> {
        const context = this._context;
        return later.runAsync((code) => code.preparePlanAsync(context, code.planOf(context, save, null, onApplied)));
    }
}
