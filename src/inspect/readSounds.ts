import type { Sound } from "@babylonjs/core/Audio/sound.js";
import { LastCreatedAudioEngine } from "@babylonjs/core/AudioV2/abstractAudio/audioEngineV2.js";
import type { StaticSound } from "@babylonjs/core/AudioV2/abstractAudio/staticSound.js";
import { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";

/** A sound of Babylon's first audio engine, or of its second. */
export type AnySound = Sound | StaticSound;

/** A sound that is no longer than this, in seconds, and does not loop, is an effect that ends by itself. */
const MaxEffectSeconds = 5;
/** The second engine's `SoundState.Starting` and `SoundState.Started`. */
const PlayingStates: readonly number[] = [2, 3];

/**
 * The sounds of a scene, and those of the newest audio engine, which belong to no scene. Babylon lists them as their
 * downloads end, so they are sorted by what is compared of them, and namesakes pair up in each session.
 */
export function findSounds(scene: Scene): AnySound[] {
    // `mainSoundTrack` would make a track, and with it an audio engine.
    const tracks = [scene._mainSoundTrack, ...(scene.soundTracks ?? [])];
    // The first engine plays through a second of its own, which has a twin of each sound of every scene.
    const inner = (AbstractEngine.audioEngine as { _v2?: unknown } | null)?._v2;
    const engine = LastCreatedAudioEngine();
    const sounds = [
        ...tracks.flatMap((track) => track?.soundCollection ?? []),
        ...(engine && engine !== inner ? engine.sounds : []),
    ];
    const keyOf = (sound: AnySound): string => JSON.stringify(soundFields(sound));
    return ([...new Set(sounds)] as AnySound[]).sort((a, b) => keyOf(a).localeCompare(keyOf(b)));
}

/** Whether a sound is of the first engine. */
export function isLegacySound(sound: AnySound): sound is Sound {
    return "getVolume" in sound;
}

/** What can be heard of a sound. An effect counts as silent, since a check would otherwise depend on its timing. */
export function soundFields(sound: AnySound): Fields {
    const { loop } = sound;
    const [isPlaying, buffer, volume] = isLegacySound(sound)
        ? [sound.isPlaying, sound.getAudioBuffer(), sound.getVolume()]
        : [PlayingStates.includes(sound.state), sound.buffer, targetVolumeOf(sound)];
    const isEffect = !loop && (buffer?.duration ?? Infinity) <= MaxEffectSeconds;
    return { isPlaying: isPlaying && !isEffect, loop, volume };
}

/** `volume` follows a ramp on the audio thread, so it is a little behind. This is where the ramp ends. */
function targetVolumeOf(sound: StaticSound): number {
    const graph = (
        sound as unknown as { _subGraph: { getSubNode(name: string): { _volume?: { targetValue: number } } | null } }
    )._subGraph;
    return graph.getSubNode("Volume")?._volume?.targetValue ?? sound.volume;
}
