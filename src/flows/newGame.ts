import { checkText } from "../common/checks.js";
import type { ISection } from "../common/records.js";
import type { Result } from "../common/result.js";
import type { IScope } from "../common/slotInfo.js";
import { MaxCycle } from "../playthrough/playthrough.js";
import { partsOf } from "../snapshot/parts.js";
import { type Call, callAsync } from "./call.js";
import { captureCarried } from "./carry.js";
import type { IFlowContext } from "./context.js";
import { checkMap } from "./plan.js";
import type { Transitions } from "./transitions.js";

/** Where a new game starts. */
export interface INewGameOptions {
    /** The first map. It may be left out only in a game with no `maps`. */
    map?: string;
    /** Given to the map's builder, such as the door to arrive at. */
    entry?: unknown;
}

/** Where New Game+ starts, and what goes on into it. */
export interface INewGamePlusOptions extends INewGameOptions {
    /** The players, groups, or both; never the world. */
    carry: IScope;
}

/** Starts over with nothing carried or kept. */
export function startNewGameAsync(
    context: IFlowContext,
    transitions: Transitions,
    options?: INewGameOptions,
): Promise<Result> {
    return callAsync(context, (call) => {
        call.refuseWithoutAuthority();
        checkMapGiven(context, options?.map);
        checkCanStart(context, transitions, options?.map);
        return startAsync(context, transitions, call, { ...options, cycle: 0 }, [], () => {
            context.playthrough.playTimeMs = 0;
            return {};
        });
    });
}

/** Starts over with the carried parts, and whatever is inside keep areas. */
export function startNewGamePlusAsync(
    context: IFlowContext,
    transitions: Transitions,
    options: INewGamePlusOptions,
): Promise<Result<{ cycle: number }>> {
    const { playthrough, settings, world } = context;
    return callAsync(context, (call) => {
        call.refuseWithoutAuthority();
        const parts = checkCarry(context, call, options);
        playthrough.refuseIfBlocked();
        checkCanStart(context, transitions, options.map);
        const cycle = Math.min(playthrough.cycle + 1, MaxCycle);
        return startAsync(
            context,
            transitions,
            call,
            { ...options, cycle },
            captureCarried(world, parts, call.report),
            () => {
                playthrough.playTimeMs = settings.keepsPlayTime ? playthrough.playTimeMs : 0;
                return { cycle };
            },
        );
    });
}

function checkCarry(context: IFlowContext, call: Call, options: INewGamePlusOptions): readonly string[] {
    const { carry, map } = options ?? {};
    const refuse = (message: string): never => {
        call.report({ code: "badCarry", message });
        throw new TypeError(message);
    };
    if (carry?.world) {
        refuse("New Game+ never carries the world. Use a keep area for the places that stay.");
    }
    if (!carry?.players && !carry?.groups?.length) {
        refuse("The carry is empty: name players or a group.");
    }
    const parts = partsOf(carry, call.report)!;
    checkMapGiven(context, map, refuse);
    return parts;
}

function checkMapGiven({ settings }: IFlowContext, map: string | undefined, refuse?: (message: string) => never): void {
    if (!map && settings.maps.size > 0) {
        const message = "A new game needs the map to start in, since this game has maps.";
        refuse?.(message);
        throw new TypeError(message);
    }
}

function checkCanStart({ settings }: IFlowContext, transitions: Transitions, map: string | undefined): void {
    transitions.refuseIfBuilding();
    if (map !== undefined) {
        checkMap(settings, checkText("A map's name", map));
    }
}

function startAsync<T extends object>(
    { playthrough, slots }: IFlowContext,
    transitions: Transitions,
    call: Call,
    { map, entry, cycle }: INewGameOptions & { cycle: number },
    sections: readonly ISection[],
    onApplied: () => T,
): Promise<Result<T>> {
    playthrough.forget();
    slots.startPlaythrough();
    const { locationCount } = playthrough;
    return transitions.runAsync(call, {
        reason: "newGame",
        map: map ?? null,
        entry,
        cycle,
        replacement: { parts: null, sections },
        onApplied: () => {
            // The new map's builder may have named its place already.
            playthrough.location = playthrough.locationCount === locationCount ? null : playthrough.location;
            return onApplied();
        },
    });
}
