import type { Nullable } from "@babylonjs/core/types.js";
import { describe } from "../common/checks.js";
import { Failure } from "../common/result.js";
import type { IReplacement } from "../world/replacement.js";
import type { BuildReason, IFlowSettings } from "./context.js";

/** Where a transition leads. Load, retry, rewind, travel and new games differ only in this. */
export interface IPlan<T extends object = object> {
    readonly reason: BuildReason;
    /** Undefined stays in the map that was last open. */
    readonly map: Nullable<string> | undefined;
    readonly entry?: unknown;
    /** The New Game+ cycle on arrival, if it changes. */
    readonly cycle?: number;
    /** None for a travel. */
    readonly replacement?: IReplacement;
    /** The slot that a load's events name. */
    readonly slot?: string;
    /** Called once the map has its values, before it starts. Returns the fields of the call's result. */
    onApplied(): T;
}

/** Throws "missingMap" unless the game can build `map`. */
export function checkMap(settings: IFlowSettings, map: string): void {
    if (!settings.maps.has(map)) {
        const known = [...settings.maps.keys()].map(describe).join(", ") || "none";
        throw new Failure("missingMap", `This game has no map ${describe(map)}. Its maps: ${known}.`);
    }
}
