import { checkChoice, checkInteger, checkName } from "../common/checks.js";
import type { ISave } from "../common/records.js";
import { Failure, type Result } from "../common/result.js";
import { type IScope, type ISlotInfo, type SaveKind, SaveKinds } from "../common/slotInfo.js";
import { decodeAhead } from "../format/chunks.js";
import { runSlicedAsync, type Steps } from "../format/steps.js";
import { controllerWatches } from "../motion/controllerWatches.js";
import type { IReadSave } from "../slots/profile.js";
import type { DirectLoad } from "../state/directLoad.js";
import { checkRecords, metadataOf } from "../state/metadata.js";
import { has, intersect, type Parts, partsOf, selectParts } from "../state/parts.js";
import { type Call, callAsync } from "./call.js";
import type { IFlowContext } from "./context.js";
import { later, type LaterCode } from "./later.js";
import { checkWorld } from "./savedGame.js";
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
                    slots.readAsync(slot, (save) => this._open(code, call, save, parts), parts === null),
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
                    slots.readLatestAsync(kind, (save) => this._open(code, call, save, null)),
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
                return this._prepareAsync(this._planOf(checkpoint, null, () => ({})));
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
                const plan = this._planOf(points[points.length - steps], null, () => {
                    playthrough.rewindPoints = epoch === playthrough.epoch ? points.slice(0, -steps) : [];
                    return {};
                });
                return this._prepareAsync(plan);
            });
        });
    }

    /** Loads a save that is in memory, and leaves the playthrough's slots, retries and play time alone. */
    public loadSaveAsync(save: ISave): Promise<Result> {
        return this._callAsync((call) =>
            this._context.requests.loadAsync(call, null, null, () => this._planOf(save, null, () => ({}))),
        );
    }

    private _callAsync<T extends object>(work: (call: Call) => Promise<Result<T>>): Promise<Result<T>> {
        return callAsync(this._context, (call) => {
            call.refuseWithoutAuthority();
            this._context.requests.refuseDuringNewGame();
            return work(call);
        });
    }

    /** Migrates a stored save, and throws unless the parts of it that are `wanted` can be loaded. */
    private _open({ upToDate }: LaterCode, call: Call, stored: ISave, wanted: Parts): ISave {
        const { settings } = this._context;
        const save = upToDate(stored, settings, call.report);
        if (has(wanted, "world")) {
            checkWorld(save, settings);
        }
        return save;
    }

    private async _planOfReadAsync(
        call: Call,
        read: Promise<Result<IReadSave>>,
        wanted: Parts,
    ): Promise<IPlan<Loaded>> {
        const { slots, playthrough } = this._context;
        const { profile } = slots;
        const hasRunEnded = playthrough.watchRuns();
        const { save, info, checkpoint, acknowledge } = call.unwrap(await read);
        const { slot } = info;
        const { meta } = save;
        const plan = this._planOf(save, wanted, () => {
            if (plan.map === undefined) {
                return { info };
            }
            playthrough.playTimeMs = meta.playTimeMs;
            playthrough.activeTimeMs = meta.activeTimeMs ?? meta.playTimeMs;
            if (hasRunEnded(slot)) {
                // The player has died since this load was called. The slot is deleted, and must stay so.
                return { info };
            }
            playthrough.begin();
            // A slot of the profile that has been left since is no slot to save to.
            const own = profile === slots.profile ? slot : null;
            if (wanted === null) {
                // Another timeline begins: the old one's run and retries must not reach into it.
                const isRun = meta.isRun || playthrough.run === slot;
                playthrough.forget();
                playthrough.run = isRun ? own : null;
                playthrough.checkpoint = checkpoint;
                acknowledge();
            }
            playthrough.currentSlot = own;
            return { info };
        });
        return { ...(await this._prepareAsync(plan)), slot };
    }

    /** Does in slices what need not be done in the frame that applies the load. */
    private async _prepareAsync<T extends object>(plan: IPlan<T>): Promise<IPlan<T>> {
        const code = later.code ?? (await later.getAsync());
        const direct = await runSlicedAsync(this._decodeAhead(plan, code.DirectLoad));
        await controllerWatches.get(this._context.worldParts.maps.scene)?.prepareForLoadAsync();
        return { ...plan, replacement: { ...plan.replacement!, direct } };
    }

    /** Decodes and checks what the load will apply at once. Other maps, and cells that are not loaded, stay encoded. */
    private *_decodeAhead({ map, replacement }: IPlan, directLoad: typeof DirectLoad): Steps<DirectLoad | undefined> {
        const { state, maps, cells } = this._context.worldParts;
        const destination = map === undefined ? maps.lastOpened : map;
        for (const section of replacement!.sections) {
            const { map: its = destination, cell } = metadataOf(section);
            if (its === destination && (cell === undefined || (its === maps.map && cells.ownerOf(cell)))) {
                yield* decodeAhead([section]);
                yield* checkRecords(section);
            }
        }
        const isDirect = replacement!.parts === null && destination === maps.map && !maps.isBetweenMaps;
        return isDirect ? yield* directLoad.Plan(state, replacement!.sections) : undefined;
    }

    private _planOf<T extends object>(save: ISave, wanted: Parts, onApplied: () => T): IPlan<T> {
        const { playthrough } = this._context;
        const { meta } = save;
        const parts = intersect(wanted, meta.parts);
        if (parts?.length === 0) {
            throw new Failure(
                "notFound",
                `The save holds none of the parts asked for, only ${meta.parts?.join(", ")}.`,
            );
        }
        const hasWorld = has(parts, "world");
        return {
            reason: "load",
            map: hasWorld ? meta.map : undefined,
            cycle: hasWorld ? meta.newGamePlusCycle : undefined,
            replacement: { parts, sections: selectParts(save.sections, parts) },
            onApplied: () => {
                if (hasWorld) {
                    playthrough.location = meta.location;
                }
                return onApplied();
            },
        };
    }
}
