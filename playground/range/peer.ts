// One machine in the match. It has its own inputs at once; the other's arrive late, and until then they are guessed.
import type { Scene } from "@babylonjs/core/scene.js";
import { Duel, HistoryTicks, type IInput, type IView, type Side } from "./duel.js";

const Idle: IInput = { move: 0, fire: false, shield: false };

/** A player that changes its mind at uneven times, and always at the same ones. */
export function playByScript(tick: number): IInput {
    return {
        move: Math.sign(Math.round(Math.cos(tick / 24) * 1.2)),
        fire: tick % 47 < 33,
        shield: tick % 71 > 52,
    };
}

export class Peer {
    public readonly duel: Duel;
    /** The other peer's inputs have arrived for the ticks before this one. */
    public knownUntil = 0;
    public rollbacks = 0;
    /** A replay needs the inputs again, so they are kept for as long as the history. */
    private readonly _own = new Map<number, IInput>();
    private readonly _received = new Map<number, IInput>();

    public constructor(side: Side, scene: Scene, havok: unknown, view?: IView) {
        const inputOf = (each: Side, tick: number) => (each === side ? this._own.get(tick)! : this._otherInput(tick));
        this.duel = new Duel(scene, havok, inputOf, view);
    }

    /** Sets this peer's input for the next tick. */
    public press(input: IInput): void {
        const { tick } = this.duel.loop;
        this._own.set(tick, input);
        this._own.delete(tick - HistoryTicks - 1);
    }

    /** Takes the other peer's inputs that are at least `latencyTicks` old, repairs wrong guesses, and runs a tick. */
    public advance(other: Peer, latencyTicks: number): void {
        const { loop } = this.duel;
        const guess = JSON.stringify(this._otherInput(this.knownUntil));
        let firstWrong = Infinity;
        for (; this.knownUntil <= loop.tick - latencyTicks; this.knownUntil++) {
            const input = other._own.get(this.knownUntil)!;
            this._received.set(this.knownUntil, input);
            this._received.delete(this.knownUntil - HistoryTicks - 1);
            firstWrong = JSON.stringify(input) === guess ? firstWrong : Math.min(firstWrong, this.knownUntil);
        }
        if (firstWrong < loop.tick) {
            // This one call is the whole repair: the pile goes back, and wrong spawns and deaths undo themselves.
            loop.resimulateFrom(firstWrong);
            this.rollbacks++;
        }
        loop.advance();
    }

    /** What the other peer did at `tick`, or the guess that it kept doing what it last did. */
    private _otherInput(tick: number): IInput {
        return this._received.get(Math.min(tick, this.knownUntil - 1)) ?? Idle;
    }
}
