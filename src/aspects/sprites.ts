import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import type { Sprite } from "@babylonjs/core/Sprites/sprite.js";
import type { SpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { groupBy } from "../common/groupBy.js";
import { readSpriteClock, spriteEndOf, writeSpriteClock } from "../motion/internals.js";
import { setVector } from "../motion/place.js";
import { listNames } from "../state/metadata.js";
import { fillLeaf } from "../values/fillLeaf.js";
import { type IAspect, type IAspectContext, isNumbers, reportLoss } from "./aspect.js";

/**
 * `numbers` is null for a sprite that the game has disposed of. `hasEnd`: its cell animation is to call the game.
 * `replaced` has 1 and 2 for a built sprite whose position and colour are no longer the objects that it was built with.
 */
export type Row = [
    name: string,
    numbers: Nullable<number[]>,
    cellRef: Nullable<string>,
    hasEnd: boolean,
    replaced?: number,
];

/** A sprite as it was built, with the last callback that a save has seen on its cell animation. */
interface IBuiltSprite extends Readonly<Pick<Sprite, "position" | "color">> {
    readonly row: Row;
    onEnd: Nullable<() => void>;
}

type Built = Map<Sprite, IBuiltSprite>;

const Flags = ["isVisible", "isPickable", "invertU", "invertV", "disposeWhenFinishedAnimating"] as const;
const RowLength = 23;
/** The setting that each number of a row is part of: place, colour, size, angle, cell and its animation, and the flags. */
const SettingOf = [0, 0, 0, 1, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 5, 5, 5, 5, 5, 5, 5];

/** The sprites that each manager is built with, in their order. */
export const builtSprites = new WeakMap<object, Built>();

/** The place, size, colour, cell and cell animation of each sprite that a manager is built with, and whether it is gone. */
export const sprites: IAspect<SpriteManager, Row[], Built> = {
    name: "sprites",
    hold: (manager) => holdMore(manager, new Map()),
    holdMore,
    read: (manager, built) => {
        const present = new Set(manager.sprites);
        return Array.from(built, ([sprite, held]): Row => {
            held.onEnd = spriteEndOf(sprite) ?? held.onEnd;
            const replaced = Number(sprite.position !== held.position) + 2 * Number(sprite.color !== held.color);
            return present.has(sprite)
                ? Object.assign(rowOf(sprite), { 4: replaced })
                : [held.row[0], null, null, false];
        });
    },
    settings: {
        // One number for each row, with a bit for each of its settings that play has changed.
        touchedIn: (rows, _, built) =>
            Array.from(built.values(), ({ row: [, first] }, at) =>
                (rows[at][1] ?? []).reduce(
                    (bits, each, index) => (each === first![index] ? bits : bits | (1 << SettingOf[index])),
                    0,
                ),
            ),
        patch: (rows, touched, _, built) => {
            const byName = groupBy([...built.values()].reverse(), ({ row }) => row[0]);
            return rows.map((row, at) => {
                const first = byName.get(row[0])?.pop()?.row[1];
                const isKept = (index: number): boolean =>
                    !first || ((Number(touched[at]) >> SettingOf[index]) & 1) === 1;
                return row.with(1, row[1]?.map((each, index) => (isKept(index) ? each : first![index])) ?? null) as Row;
            });
        },
    },
    fits: (value) => Array.isArray(value) && value.every(isRow),
    write: (manager, rows, built, context) => write(manager, rows ?? [], built, context),
    reset: (manager, built, context) => write(manager, [], built, context),
};

/** Whether a value from a save is a `Row`. */
export function isRow(row: unknown): boolean {
    return Array.isArray(row) && (row[1] === null || (isNumbers(row[1]) && row[1].length === RowLength));
}

function holdMore(manager: SpriteManager, built: Built): Built {
    for (const sprite of manager.sprites.filter((each) => !built.has(each))) {
        built.set(sprite, {
            row: rowOf(sprite),
            position: sprite.position,
            color: sprite.color,
            onEnd: spriteEndOf(sprite),
        });
    }
    builtSprites.set(manager, built);
    return built;
}

/** Names the sprites of a saved manager that play made, and that no instance with a `create` holds. */
export function nameLateSprites(manager: SpriteManager, held: ReadonlySet<object>, context: IAspectContext): void {
    const built = builtSprites.get(manager);
    const names = new Set(
        manager.sprites.filter((each) => !built?.has(each) && !held.has(each)).map(({ name }) => name),
    );
    if (names.size > 0) {
        const advice = "Give the class that holds them a create in types, or make them before the game starts.";
        reportLoss(context, `has sprites that play made, which are not saved: ${listNames([...names])}. ${advice}`);
    }
}

/** The inverse of `rowOf`. `onEnd` is the callback for the end of its cell animation, if the row had one. */
export function writeRow(sprite: Sprite, [, saved, cellRef, hasEnd]: Row, onEnd: Nullable<() => void>): void {
    const numbers = saved!;
    setVector(sprite.position, numbers, 0);
    const { color } = sprite;
    if ([color.r, color.g, color.b, color.a ?? 1].some((each, at) => each !== numbers[3 + at])) {
        // Replaced, since the game may have given one colour to many sprites.
        sprite.color = new Color4(...numbers.slice(3, 7));
    }
    [sprite.width, sprite.height, sprite.angle, sprite.cellIndex] = numbers.slice(7);
    Flags.forEach((flag, at) => (sprite[flag] = numbers[11 + at] === 1));
    sprite.cellRef = cellRef ?? sprite.cellRef;
    writeSpriteClock(sprite, numbers.slice(16), hasEnd ? onEnd : null);
}

/** The state of a sprite that is in its manager. */
export function rowOf(sprite: Sprite): Row {
    const { position, color, width, height, angle, cellIndex = 0 } = sprite;
    const numbers = [position.x, position.y, position.z, color.r, color.g, color.b, color.a ?? 1];
    numbers.push(width, height, angle, cellIndex, ...Flags.map((flag) => Number(!!sprite[flag])));
    numbers.push(...readSpriteClock(sprite));
    return [sprite.name, numbers, sprite.cellRef ?? null, sprite.animationStarted && spriteEndOf(sprite) !== null];
}

/** Sprites of one name take the rows of that name in their order. One without a row is as it was built. */
function write(manager: SpriteManager, rows: readonly Row[], built: Built, context: IAspectContext): void {
    const byName = new Map<string, Row[]>();
    for (const row of [...rows].reverse()) {
        (byName.get(row[0]) ?? byName.set(row[0], []).get(row[0])!).push(row);
    }
    const present = new Set(manager.sprites);
    const kept: Sprite[] = [];
    for (const [sprite, held] of built) {
        const row = byName.get(held.row[0])?.pop() ?? held.row;
        const [name, numbers, , hasEnd, replaced = 0] = row;
        if (!numbers) {
            void (present.has(sprite) && sprite.dispose());
            continue;
        }
        kept.push(sprite);
        sprite.position = replaced & 1 ? held.position.clone() : held.position;
        sprite.color = replaced & 2 ? held.color.clone() : held.color;
        fillLeaf(sprite.color, Color4.FromArray(numbers, 3));
        writeRow(sprite, row, held.onEnd);
        if (hasEnd && !held.onEnd) {
            reportLoss(
                context,
                `plays the cells of "${name}" without the callback for their end, which no save holds.`,
            );
        }
    }
    // Disposing of a sprite only takes it off this list, whose order is that of drawing.
    if (kept.some((sprite) => !present.has(sprite))) {
        const all = [...kept, ...manager.sprites.filter((sprite) => !built.has(sprite))];
        all.forEach((sprite, at) => (manager.sprites[at] = sprite));
    }
    const missing = [...byName].filter(([, left]) => left.some((row) => row[1])).map(([name]) => name);
    if (missing.length > 0) {
        reportLoss(context, `had sprites that the game does not build now: ${listNames(missing)}.`);
    }
}
