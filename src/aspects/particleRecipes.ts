// A particle system that play has given an instance, such as the flames of a burning enemy, is made again from its settings.
import type { ParticleSystem } from "@babylonjs/core/Particles/particleSystem.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import { entries } from "../state/entry.js";
import { codeOf } from "../values/identity.js";
import { copyData } from "../values/storedData.js";

/** The serialised fields that would have Babylon fetch a file, which no save may ask for. */
const FileFields = ["texture", "textureName", "noiseTexture", "customShader", "subEmitters"];

/** Undefined for a system that has more than settings and one texture. */
export function recipeOf(system: ParticleSystem): Fields | undefined {
    const { noiseTexture, customShader, subEmitters, flowMap, startPositionFunction, startDirectionFunction } = system;
    if (
        system.getClassName() !== "ParticleSystem" ||
        [noiseTexture, customShader, subEmitters?.length, flowMap, startPositionFunction, startDirectionFunction].some(
            Boolean,
        )
    ) {
        return undefined;
    }
    // A held emitter has namesakes, and takes its systems itself.
    const unsaved = { metadata: undefined, ...(!entries.has(system.emitter as Node) && { emitterId: undefined }) };
    const settings: Fields = JSON.parse(JSON.stringify({ ...system.serialize(false), ...unsaved }));
    const texture = system.particleTexture?.name;
    // An embedded picture has all its bytes in its name.
    return texture?.startsWith("data:")
        ? undefined
        : { settings: withoutFiles(settings), texture, code: codeOf(system.updateFunction) };
}

/** Undefined unless the scene has that texture, and another system to take the class from, which is too large to bundle. */
export function makeFromRecipe(recipe: unknown, scene: Scene): ParticleSystem | undefined {
    const Type = scene.particleSystems.find((each) => each.getClassName() === "ParticleSystem")?.constructor;
    if (!Type || !isPlainObject(recipe) || !isPlainObject(recipe.settings)) {
        return undefined;
    }
    const texture = scene.textures.find(({ name }) => name === recipe.texture);
    if (!texture && recipe.texture !== undefined) {
        return undefined;
    }
    const system = (Type as typeof ParticleSystem).Parse(withoutFiles(copyData(recipe.settings)), scene, "", true);
    // A system disposes of its texture.
    system.particleTexture = texture?.clone() ?? null;
    return codeOf(system.updateFunction) === recipe.code ? system : void system.dispose();
}

function withoutFiles(settings: Fields): Fields {
    return Object.fromEntries(Object.entries(settings).filter(([key]) => !FileFields.includes(key)));
}
