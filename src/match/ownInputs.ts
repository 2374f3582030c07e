import type { IFrame } from "./frames.js";
import { type Input, isSameInput } from "./input.js";

interface ISent {
    readonly tick: number;
    readonly input: Input | null;
    /** The last prediction with it. Each update asks again, and finds an unchanged frame by its identity. */
    guess?: { readonly last: IFrame; readonly frame: IFrame };
}

/** The inputs that this peer has sent, for as long as it predicts with them. */
export class OwnInputs {
    /** The last tick that an input was read for. */
    public tick = -1;
    /** Oldest first. */
    private _sent: ISent[] = [];

    /** Returns whether to send it: one that has not changed is sent again only after `repeatTicks`. */
    public add(tick: number, input: Input | null, repeatTicks: number): boolean {
        const last = this._sent.at(-1);
        const isDue = !last || tick - last.tick >= repeatTicks || !isSameInput(last.input, input);
        this.tick = tick;
        if (isDue) {
            this._sent.push({ tick, input, guess: undefined });
        }
        return isDue;
    }

    /** Each other player goes on as in `last`. */
    public predict(playerId: string, tick: number, last: IFrame): IFrame {
        const index = last.players.indexOf(playerId);
        const own = this._sent.findLast((each) => each.tick <= tick);
        if (index < 0 || !own) {
            return last;
        }
        if (own.guess?.last !== last) {
            const inputs = last.inputs.slice();
            inputs[index] = own.input;
            own.guess = { last, frame: { players: last.players, inputs } };
        }
        return own.guess.frame;
    }

    /** Keeps what the ticks from `tick` on need. */
    public forgetBefore(tick: number): void {
        while (this._sent[1]?.tick <= tick) {
            this._sent.shift();
        }
    }

    /** The relay has forgotten them. */
    public clear(): void {
        this._sent = [];
        this.tick = -1;
    }
}
