import type { Material } from "@babylonjs/core/Materials/material.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import type { Fields } from "../common/fields.js";
import { isComputed } from "../values/classFields.js";
import { type IAspect, isNumbers } from "./aspect.js";

/** The colours that a PBR material keeps in objects of their own. */
const NestedColors = ["sheen.color", "clearCoat.tintColor", "subSurface.tintColor", "subSurface.translucencyColor"];

/** The aspect of a colour property, such as "diffuse" or "sheen.color". `onWritten` follows each change. */
export function color<Target>(name: string, onWritten?: (target: Target) => void): IAspect<Target, number[]> {
    const [key, holder] = name.split(".").reverse();
    const holderOf = (target: Target): Fields => (holder ? (target as Fields)[holder] : target) as Fields;
    return {
        name,
        read: (target) => {
            const value = holderOf(target)[key];
            return value instanceof Color3 || value instanceof Color4 ? value.asArray() : undefined;
        },
        fits: (value) => isNumbers(value) && value.length >= 3,
        write: (target, value) => {
            // Games assign one colour to many materials, so it is replaced rather than changed.
            holderOf(target)[key] = value && (value.length > 3 ? Color4 : Color3).FromArray(value);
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
    const isColor = (key: string): boolean =>
        /^(color|[a-z]\w*Color)$/.test(key) &&
        !isComputed(material, key) &&
        /^(object|undefined)$/.test(typeof (material as unknown as Fields)[key]);
    return [...[...keys].filter(isColor).sort(), ...NestedColors.filter((name) => keys.has(name.split(".")[0]))];
}
