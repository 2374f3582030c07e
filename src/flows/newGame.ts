// The transitions that read no save: new games and travel.
import { checkText, describe } from "../common/checks.js";
import type { ISection, IStoredValue } from "../common/records.js";
import { Failure, type Result } from "../common/result.js";
import type { IScope } from "../common/slotInfo.js";
import { storeValue } from "../values/freeValues.js";
import { isSameValue } from "../values/storedData.js";
import { type Call, callAsync } from "./call.js";
import type { IFlowContext, IFlowSettings } from "./context.js";

/** How a map is entered. */
export interface ITravelOptions {
    /** Given to the map's builder, such as the door to arrive at. */
    entry?: unknown;
    /**
     * What the map is built from, such as a seed. It is saved with the map, and given to its builder and its cells on
     * every load and return. Default: the saved one. A travel with other args drops the map's kept state.
     */
    args?: unknown;
}

/** Where a new game starts. */
export interface INewGameOptions extends ITravelOptions {
    /** The first map. It may be left out only in a game with no `maps`. */
    map?: string;
}

/** Where New Game+ starts, and what goes on into it. */
export interface INewGamePlusOptions extends INewGameOptions {
    /** The players, groups, or both; never the world. */
    carry: IScope;
}

/** Starts over with nothing carried or kept. */
export function startNewGameAsync(context: IFlowContext, options?: INewGameOptions): Promise<Result> {
    return callAsync(context, (call) => {
        call.refuseWithoutAuthority();
        checkMapGiven(context, options?.map);
        checkCanStart(context, options?.map);
        return startAsync(context, call, { ...options, cycle: 0, playTimeMs: 0 }, [], {});
    });
}

/** Opens a map afresh, with the state that it had when it was left. */
export function travelAsync(context: IFlowContext, map: string, { entry, args }: ITravelOptions): Promise<Result> {
    const { requests, playthrough } = context;
    return callAsync(context, (call) => {
        call.refuseWithoutAuthority();
        requests.refuseDuringNewGame();
        checkMap(context.settings, checkText("A map's name", map));
        const onApplied = (): object => {
            playthrough.onPlayed();
            context.autosaves!.onTravelled();
            return {};
        };
        return requests.runAsync(call, {
            reason: "travel",
            map,
            entry,
            args: storeArgs(context, call, args),
            onApplied,
        });
    });
}

/** A client opens its server's map. With no maps there is none to open, but other args make the world a new one. */
export function followMapAsync(context: IFlowContext, map: string | null, args: IStoredValue): Promise<Result> {
    const { requests, settings, worldParts } = context;
    return callAsync(context, async (call) => {
        const onApplied = (): object => ({});
        if (map !== null) {
            checkMap(settings, map);
            return requests.runAsync(call, { reason: "travel", map, args, onApplied });
        }
        const isSameWorld = settings.maps.size > 0 || isSameValue(args, worldParts.maps.args);
        const replacement = { parts: ["world"], sections: [] };
        return isSameWorld
            ? call.succeed({})
            : requests.runAsync(call, { reason: "travel", map, args, replacement, onApplied });
    });
}

/** Throws unless a game with maps is given one. `refuse` may throw in its own way. */
export function checkMapGiven(
    { settings }: IFlowContext,
    map: string | undefined,
    refuse?: (message: string) => never,
): void {
    if (!map && settings.maps.size > 0) {
        const message = "A new game needs the map to start in, since this game has maps.";
        refuse?.(message);
        throw new TypeError(message);
    }
}

/** Throws unless a new game can start in `map` now. */
export function checkCanStart({ settings, requests }: IFlowContext, map: string | undefined): void {
    requests.refuseIfBuilding();
    if (map !== undefined) {
        checkMap(settings, checkText("A map's name", map));
    }
}

function storeArgs({ worldParts }: IFlowContext, call: Call, args: unknown): IStoredValue | undefined {
    return args === undefined ? undefined : storeValue(args, "args", worldParts.state.references(call.report));
}

/** Carries out a new game or a quit whose checks have passed. `sections` are all that it starts with. */
export function startAsync<T extends object>(
    context: IFlowContext,
    call: Call,
    start: INewGameOptions & { cycle: number; playTimeMs: number | undefined; isQuit?: boolean },
    sections: readonly ISection[],
    fields: T,
): Promise<Result<T>> {
    const { playthrough, slots, requests } = context;
    const { map = null, entry, cycle, playTimeMs, isQuit } = start;
    const args = storeArgs(context, call, start.args);
    playthrough.forget();
    slots.tell((each) => each.startPlaythrough());
    const { locationCount } = playthrough;
    const onApplied = (): T => {
        // The new map's builder may have named its place already.
        playthrough.location = playthrough.locationCount === locationCount ? null : playthrough.location;
        playthrough.activeTimeMs = playthrough.playTimeMs = playTimeMs ?? playthrough.playTimeMs;
        if (!isQuit) {
            playthrough.begin();
        }
        return fields;
    };
    const replacement = { parts: null, sections };
    return requests.runAsync(
        call,
        { reason: "newGame", map, entry, args, cycle, isQuit, replacement, onApplied },
        true,
    );
}

/** Throws "missingMap" unless the game can build `map`. */
export function checkMap(settings: IFlowSettings, map: string): void {
    if (!settings.maps.has(map)) {
        const known = [...settings.maps.keys()].map(describe).join(", ") || "none";
        throw new Failure("missingMap", `This game has no map ${describe(map)}. Its maps: ${known}.`);
    }
}
