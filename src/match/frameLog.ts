import { decodeFrame, type IFrame, tickOfKeyframe } from "./frames.js";

/** A keyframe, and the frames up to the next. */
interface IBlock {
    readonly firstTick: number;
    /** Each line ends with a line feed. */
    text: string;
}

/** A peer reads at its confirmed tick and at the log's end, and either may lie on a block's border. */
const OpenBlocks = 4;
/** Longer than any frame. */
const MaxLineLength = 256 * 1024;

/** The inputs of consecutive ticks. It holds them as the text that is sent and saved, and decodes what is read. */
export class FrameLog {
    /** The first tick that it lacks. */
    public end = 0;
    /** In characters. */
    public length = 0;

    /** The frame before `end`, in a log that `read` has filled. */
    public last?: IFrame;

    private _blocks: IBlock[] = [];
    /** The lines of the blocks that were opened last, and the frames that have been decoded of them. */
    private readonly _open = new Map<IBlock, { lines: string[]; frames: IFrame[] }>();
    /** For `read`: the start of a line whose end has not come, and that line's tick. */
    private _rest = "";
    private _readTick = NaN;

    /** The first tick that it holds. */
    public get start(): number {
        return this._blocks[0]?.firstTick ?? this.end;
    }

    /** Adds the line of tick `end`. */
    public append(line: string): void {
        if (tickOfKeyframe(line) !== undefined) {
            const last = this._blocks.at(-1);
            if (last) {
                // A text that was built piece by piece takes several times its length until it is copied.
                last.text = last.text.split("\n").join("\n");
            }
            this._blocks.push({ firstTick: this.end, text: "" });
        }
        const block = this._blocks[this._blocks.length - 1];
        block.text += `${line}\n`;
        this._open.get(block)?.lines.push(line);
        this.length += line.length + 1;
        this.end++;
    }

    /**
     * Takes the next piece of another log's text. Ticks that it has are skipped, and a keyframe that does not connect
     * starts the log anew. Throws for text that is not well formed.
     */
    public read(piece: string): void {
        const lines = (this._rest + piece).split("\n");
        this._rest = lines.pop()!;
        for (const line of lines) {
            const tick = tickOfKeyframe(line) ?? this._readTick;
            if (Number.isNaN(tick)) {
                throw new Error("The log does not start with a keyframe.");
            }
            if (tick < this.start || tick > this.end) {
                this.clear(tick);
            }
            if (tick === this.end) {
                this.append(line);
                (this.last = this.frameAt(tick)).inputs.forEach((input) => input?.value);
            }
            this._readTick = tick + 1;
        }
        if (this._rest.length > MaxLineLength) {
            throw new Error("A frame is too long.");
        }
    }

    /** Empties it, to go on from `tick`. */
    public clear(tick: number): void {
        this._blocks = [];
        this._open.clear();
        this.last = undefined;
        this.length = 0;
        this.end = tick;
    }

    /** The text that `read` was taking has broken off. */
    public interrupt(): void {
        this._rest = "";
        this._readTick = NaN;
    }

    /** From the last keyframe at or before `tick`. */
    public textFrom(tick: number): string {
        const blocks = this._blocks.slice(Math.max(0, this._indexOf(tick)));
        return blocks.map(({ text }) => text).join("");
    }

    /** Drops the oldest blocks until at most `maxLength` characters are left. */
    public trim(maxLength: number): void {
        while (this.length > maxLength && this._blocks.length > 1) {
            this.length -= this._blocks.shift()!.text.length;
        }
    }

    public isKeyframe(tick: number): boolean {
        return this._blocks[this._indexOf(tick)]?.firstTick === tick;
    }

    /** For a tick that it holds. */
    public frameAt(tick: number): IFrame {
        const block = this._blocks[this._indexOf(tick)];
        let open = this._open.get(block);
        if (!open) {
            this._open.set(block, (open = { lines: block.text.split("\n").slice(0, -1), frames: [] }));
            if (this._open.size > OpenBlocks) {
                this._open.delete(this._open.keys().next().value!);
            }
        }
        const { lines, frames } = open;
        while (frames.length <= tick - block.firstTick) {
            frames.push(decodeFrame(lines[frames.length], frames.at(-1)));
        }
        return frames[tick - block.firstTick];
    }

    /** The last block that starts at or before `tick`, or -1. */
    private _indexOf(tick: number): number {
        let high = this._blocks.length - 1;
        // A match reads near the end.
        let low = high > 0 && this._blocks[high - 1].firstTick <= tick ? high - 1 : -1;
        while (low < high) {
            const middle = (low + high + 1) >> 1;
            if (this._blocks[middle].firstTick <= tick) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }
}
