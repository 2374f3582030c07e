// Turns a save into the plan that loads it.
import type { ISave } from "../common/records.js";
import { Failure } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { decodeAhead } from "../format/decodeAhead.js";
import { runSlicedAsync, type Steps } from "../format/steps.js";
import { controllerWatches } from "../motion/controllerWatches.js";
import type { IReadSave } from "../slots/profile.js";
import { DirectLoad } from "../state/directLoad.js";
import { metadataOf } from "../state/metadata.js";
import { has, intersect, type Parts, selectParts } from "../state/parts.js";
import { checkRecords } from "../state/shapeChecks.js";
import { rehearseLoad } from "../world/rehearsal.js";
import type { Call } from "./call.js";
import type { IFlowContext } from "./context.js";
import type { IPlan } from "./transition.js";
import { checkWorld, upToDate } from "./upToDate.js";

/** What held when a load was called, and may have changed while its save was read. */
export interface IAtCall {
    readonly profile: string;
    hasRunEnded(slot: string): boolean;
}

/** Migrates a stored save, and throws unless the parts of it that are `wanted` can be loaded. */
export function openSave(context: IFlowContext, call: Call, stored: ISave, wanted: Parts): ISave {
    const { settings } = context;
    const save = upToDate(stored, settings, call.report);
    if (has(wanted, "world")) {
        checkWorld(save, settings);
    }
    return save;
}

/** The prepared plan for a save that was read from a slot. */
export async function planOfReadAsync(
    context: IFlowContext,
    { save, info, checkpoint, acknowledge }: IReadSave,
    wanted: Parts,
    { profile, hasRunEnded }: IAtCall,
): Promise<IPlan<{ info: ISlotInfo }>> {
    const { slots, playthrough } = context;

    const { slot } = info;
    const { meta } = save;
    const plan = planOf(context, save, wanted, () => {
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
    return { ...(await preparePlanAsync(context, plan)), slot };
}

/** Does in slices what need not be done in the frame that applies the load. */
export async function preparePlanAsync<T extends object>(context: IFlowContext, plan: IPlan<T>): Promise<IPlan<T>> {
    const direct = await runSlicedAsync(decodeForPlan(context, plan));
    await controllerWatches.get(context.worldParts.maps.scene)?.prepareForLoadAsync();
    return { ...plan, replacement: { ...plan.replacement!, direct } };
}

/** Decodes and checks what the load will apply at once. Other maps, and cells that are not loaded, stay encoded. */
function* decodeForPlan(context: IFlowContext, { map, replacement }: IPlan): Steps<DirectLoad | undefined> {
    const { state, maps, cells } = context.worldParts;
    const destination = map === undefined ? maps.lastOpened : map;
    const isDirect =
        replacement!.parts === null &&
        destination === maps.map &&
        !maps.isBetweenMaps &&
        !replacement!.sections.some((section) => metadataOf(section).counted && state.owners.get(section.key));
    const direct = isDirect ? yield* DirectLoad.Plan(state, replacement!.sections) : undefined;
    for (const section of direct?.unpaired() ?? replacement!.sections) {
        const { map: its = destination, cell } = metadataOf(section);
        if (its === destination && (cell === undefined || (its === maps.map && cells.ownerOf(cell)))) {
            yield* decodeAhead([section]);
            yield* checkRecords(section);
        }
    }
    void (direct && (yield* rehearseLoad(direct, context.worldParts.later!)));
    return direct;
}

/** The plan that loads the `wanted` parts of a save. Throws if it has none of them. */
export function planOf<T extends object>(
    context: IFlowContext,
    save: ISave,
    wanted: Parts,
    onApplied: () => T,
): IPlan<T> {
    const { playthrough } = context;
    const { meta } = save;
    const parts = intersect(wanted, meta.parts);
    if (parts?.length === 0) {
        throw new Failure("notFound", `The save holds none of the parts asked for, only ${meta.parts?.join(", ")}.`);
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
