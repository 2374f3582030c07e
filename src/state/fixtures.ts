// Sprite managers, layers, effect layers and reflection probes: what a scene draws beside its nodes.
import type { EffectLayer } from "@babylonjs/core/Layers/effectLayer.js";
import type { Layer } from "@babylonjs/core/Layers/layer.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { ReflectionProbe } from "@babylonjs/core/Probes/reflectionProbe.js";
import type { ISpriteManager } from "@babylonjs/core/Sprites/spriteManager.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import { shadow } from "../motion/adapter.js";

/** One of these. */
export type Fixture = ISpriteManager | Layer | EffectLayer | ReflectionProbe;

/** The game calls one of these to use a fixture again. Babylon's `dispose` needs it on its list. */
const UsingMethods = ["addMesh", "addIncludedOnlyMesh", "addExcludedMesh", "attachToMesh", "dispose"];

/** A scene's fixtures. The layer of a full-screen GUI is the whole scene's, whoever made it. */
export function fixturesOf(scene: Scene): Fixture[] {
    const isGui = ({ texture }: Layer): boolean => !!texture && "rootContainer" in texture;
    return listsOf(scene).flatMap((list) => list?.filter((each) => !isGui(each as Layer)) ?? []);
}

/** The texture of a fixture. */
export function textureOf(fixture: Fixture): BaseTexture | undefined {
    const { cubeTexture, mainTexture, texture } = fixture as unknown as Fields;
    return (cubeTexture ?? mainTexture ?? texture ?? undefined) as BaseTexture | undefined;
}

/** A `uniqueId` that was given out as the fixture was made, or NaN. */
export function birthOf(fixture: Fixture): number {
    return ("sprites" in fixture ? fixture.uniqueId : textureOf(fixture)?.uniqueId) ?? NaN;
}

/** Takes a fixture off its scene's list, until the game uses it or the result is called. `onUsed` follows the former. */
export function unlistFixture(fixture: Fixture, scene: Scene, onUsed: () => void): () => void {
    const list = listsOf(scene).find((each) => each?.includes(fixture))!;
    list.splice(list.indexOf(fixture), 1);
    const relist = (): void => {
        undo.splice(0).forEach((each) => each());
    };
    const watch = (target: object, names: readonly string[]): (() => void) => {
        const call = (name: string, args: unknown[]): unknown =>
            (target as Record<string, (...all: unknown[]) => unknown>)[name](...args);
        const uses = names
            .filter((name) => name in target)
            .map((name) => [name, (...args: unknown[]) => (relist(), onUsed(), call(name, args))]);
        return shadow(target, Object.fromEntries(uses));
    };
    const undo = [
        watch(fixture, UsingMethods),
        // A new sprite adds itself to this list.
        ...("sprites" in fixture ? [watch(fixture.sprites, ["push"])] : []),
        () => list.push(fixture),
    ];
    return relist;
}

function listsOf(scene: Scene): (Fixture[] | undefined)[] {
    return [scene.spriteManagers, scene.layers, scene.effectLayers, scene.reflectionProbes];
}
