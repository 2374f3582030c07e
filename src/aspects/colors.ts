import type { Material } from "@babylonjs/core/Materials/material.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import type { Fields } from "../common/fields.js";
import { isComputed } from "../values/classFields.js";
import { fillLeaf } from "../values/fillLeaf.js";
import { fitsLeaf } from "../values/leaves.js";
import { type IAspect, isNumbers } from "./aspect.js";

/** The colours that a PBR material keeps in objects of their own. */
const NestedColors = ["sheen.color", "clearCoat.tintColor", "subSurface.tintColor", "subSurface.translucencyColor"];

type Color = Color3 | Color4;

function isColor(value: unknown): value is Color {
    return value instanceof Color3 || value instanceof Color4;
}

/**
 * The aspect of a colour property, such as "diffuse" or "sheen.color". `onWritten` follows each change. The colour that
 * the target was built with is saved as a colour, and filled again. Any other is saved as numbers, and made anew.
 */
export function color<Target>(
    name: string,
    onWritten?: (target: Target) => void,
): IAspect<Target, Color | number[], unknown> {
    const [key, holder] = name.split(".").reverse();
    const holderOf = (target: Target): Fields => (holder ? (target as Fields)[holder] : target) as Fields;
    return {
        name,
        whole: { isReadFinal: true },
        hold: (target) => holderOf(target)[key],
        read: (target, built) => {
            const value = holderOf(target)[key];
            return isColor(value) ? (value === built ? value : value.asArray()) : undefined;
        },
        fits: (value) => isColor(value) || (isNumbers(value) && value.length >= 3),
        write: (target, value, built) => {
            if (isColor(value) && fitsLeaf(built, value)) {
                fillLeaf(built, value);
                holderOf(target)[key] = built;
            } else {
                const numbers = isColor(value) ? value.asArray() : value;
                holderOf(target)[key] = numbers && (numbers.length > 3 ? Color4 : Color3).FromArray(numbers);
            }
            onWritten?.(target);
        },
    };
}

/** The names of a material's colours: each property that can be set and is called `color` or ends in `Color`. */
export function colorNamesOf(material: Material): string[] {
    const keys = new Set<string>();
    for (let each: object | null = material; each; each = Object.getPrototypeOf(each)) {
        Object.getOwnPropertyNames(each).forEach((key) => keys.add(key));
    }
    const isColorKey = (key: string): boolean =>
        /^(color|[a-z]\w*Color)$/.test(key) &&
        !isComputed(material, key) &&
        /^(object|undefined)$/.test(typeof (material as unknown as Fields)[key]);
    return [...[...keys].filter(isColorKey).sort(), ...NestedColors.filter((name) => keys.has(name.split(".")[0]))];
}
