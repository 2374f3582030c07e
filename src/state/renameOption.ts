import { check } from "../common/checks.js";
import { isPlainObject } from "../common/fields.js";

/**
 * Old name to new name, for saves of any version. An old name must not be used again. Using one throws. Two names may
 * become one; where both have an object of one id, the issue "stateDropped" names it.
 */
export interface IRenames {
    /** Names in the option `maps`. */
    maps?: Record<string, string>;
    /** The ids of cells and grids, in every map. */
    cells?: Record<string, string>;
    /** Names in the option `prefabs`. */
    prefabs?: Record<string, string>;
}

/** Each old name with its latest one. */
export type Renames = Readonly<Record<keyof IRenames, ReadonlyMap<string, string>>>;

/** Checks the option, and follows names that were changed more than once. `inUse` has the game's present names. */
export function renamesOf(
    option: IRenames = {},
    inUse: Partial<Record<keyof IRenames, ReadonlyMap<string, unknown>>>,
): Renames {
    const kinds = ["maps", "cells", "prefabs"] as const;
    const isOption = isPlainObject(option) && Object.keys(option).every((kind) => kinds.includes(kind as "maps"));
    check(isOption, "renames", "an object with maps, cells or prefabs", option);
    const [maps, cells, prefabs] = kinds.map((kind) => {
        const given: unknown = option[kind] ?? {};
        check(isPlainObject(given), `renames.${kind}`, "an object from old names to new ones", given);
        const steps = new Map(Object.entries(given as object).filter(([old, name]) => old !== name));
        const latestOf = (old: string): [string, string] => {
            const where = `renames.${kind}["${old}"]`;
            let name = old;
            for (let count = 0; steps.has(name); count++) {
                name = steps.get(name);
                check(typeof name === "string" && count < steps.size, where, "a name that is not renamed back", name);
            }
            checkNotRenamed(kind, old, inUse[kind]?.has(old));
            return [old, name];
        };
        return new Map([...steps.keys()].map(latestOf));
    });
    return { maps, cells, prefabs };
}

/** Throws for a name that is both old and in use, whose state every load would hand to the new name. */
export function checkNotRenamed(kind: keyof IRenames, name: string, isOldAndInUse: boolean | undefined): void {
    if (isOldAndInUse) {
        throw new TypeError(`"${name}" is an old name in renames.${kind}, so the game cannot use it again.`);
    }
}
