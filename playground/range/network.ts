// A pretend connection to the rival: its inputs arrive late, and until then they are guessed.
import type { IInput } from "./duel.js";

const Idle: IInput = { move: 0, fire: false, shield: false };

/** A player that changes its mind at uneven times, and always at the same ones. */
export function playByScript(tick: number): IInput {
    return {
        move: Math.sign(Math.round(Math.cos(tick / 14))),
        fire: tick % 47 < 33,
        shield: tick % 71 > 52,
    };
}

export class Network {
    /** The rival's inputs have arrived for the ticks before this one. */
    public knownUntil = 0;

    /** What the rival did at `tick`, or the guess that it kept doing what it last did. */
    public inputAt(tick: number): IInput {
        return this.knownUntil === 0 ? Idle : playByScript(Math.min(tick, this.knownUntil - 1));
    }

    /** Delivers the inputs before `tick`, and returns the first tick that was guessed wrong. */
    public deliver(tick: number): number | undefined {
        const guess = JSON.stringify(this.inputAt(this.knownUntil));
        let firstWrong: number | undefined;
        for (; this.knownUntil < tick; this.knownUntil++) {
            if (JSON.stringify(playByScript(this.knownUntil)) !== guess) {
                firstWrong ??= this.knownUntil;
            }
        }
        return firstWrong;
    }
}
