import { unpackBlock } from "./blocks.js";
import { expectThat } from "./faults.js";
import type { IOpenContainer } from "./readValue.js";
import { runNow, type Steps } from "./steps.js";
import { decodeTokens, isCount } from "./tokenCodec.js";
import { Kind, sizeOf, type Token, TokensPerStep } from "./tokens.js";

const NoTokens: readonly Token[] = [];

/** Hands out the tokens of a run of blocks, unpacking one block at a time. Anything unexpected throws "damaged". */
export class TokenReader {
    /** The first `depth` are the containers that `readValue` is inside of. Each object serves for one after another. */
    public readonly open: IOpenContainer[] = [];
    public depth = 0;
    /** The first `_nameCount` are the names that this run has had. */
    private readonly _names: string[] = [];
    private _nameCount = 0;
    private _tokens = NoTokens;
    private _index = 0;
    private _offset = 0;
    private _isPauseDue = false;

    public constructor(
        private _bytes: Uint8Array,
        /** The unpacked size that the header states, less what has been read. */
        private _sizeLeft: number,
    ) {}

    /** Begins another run, whose `tokens` come before those of its blocks. One reader serves thousands of small chunks. */
    public restart(bytes: Uint8Array, size: number, tokens = NoTokens): void {
        this._bytes = bytes;
        this._sizeLeft = size;
        this._tokens = tokens;
        this._nameCount = this._index = this._offset = 0;
    }

    public get sizeLeft(): number {
        return this._sizeLeft;
    }

    /** Whether `next` gives a whole value, with no pause due: the fast way around `readValue`. */
    public get hasPlainValue(): boolean {
        return !this._isPauseDue && this._index < this._tokens.length && typeof this._tokens[this._index] !== "object";
    }

    /** True once when the caller should yield. */
    public shouldPause(): boolean {
        const isDue = this._isPauseDue;
        this._isPauseDue = false;
        return isDue;
    }

    /** Takes `size` from the stated unpacked size. Call it before allocating. */
    public count(size: number): void {
        expectThat((this._sizeLeft -= size) >= 0, "it unpacks to more than its header says");
    }

    public next(): Token {
        while (this._index === this._tokens.length) {
            const { plain, end } = unpackBlock(this._bytes, this._offset);
            this._tokens = decodeTokens(plain);
            this._offset = end;
            this._index = 0;
            this._isPauseDue = true;
        }
        const token = this._tokens[this._index++];
        this._isPauseDue ||= this._index % TokensPerStep === 0;
        this.count(sizeOf(token));
        return token;
    }

    /** A whole number of 0 or more. */
    public nextCount(): number {
        const token = this.next();
        expectThat(isCount(token), "a count is missing");
        return token;
    }

    public nextNumber(): number {
        const token = this.next();
        if (typeof token === "number") {
            return token;
        }
        expectThat(Array.isArray(token) && token[0] === Kind.NegativeZero, "a number is missing");
        return -0;
    }

    public nextNumbers(length: number): number[] {
        const numbers = new Array<number>(length);
        for (let index = 0; index < length; index++) {
            numbers[index] = this.nextNumber();
        }
        return numbers;
    }

    public nextText(): string {
        return this._toText(this.next());
    }

    /** Joins the pieces that follow a `Text` marker. */
    public *nextPieces(count: number): Steps<string> {
        let text = "";
        for (let index = 0; index < count; index++) {
            const piece = this.next();
            expectThat(typeof piece === "string" && piece.startsWith('"'), "a piece of text is missing");
            text += JSON.parse(piece);
            yield;
        }
        return text;
    }

    /** Reads what `putName` wrote. */
    public nextName(): string {
        const token = this.next();
        if (typeof token !== "number") {
            return (this._names[this._nameCount++] = this._toText(token));
        }
        expectThat(token < this._nameCount && token in this._names, "a name is missing");
        return this._names[token];
    }

    /** Reads what `putNames` wrote. It gives the `usual` list itself if that has the same names. */
    public nextNames(usual: readonly string[]): readonly string[] {
        const count = this.nextCount();
        // Undefined for as long as the names are the usual ones.
        let names: string[] | undefined = count === usual.length ? undefined : [];
        for (let index = 0; index < count; index++) {
            const name = this.nextName();
            if (names || name !== usual[index]) {
                (names ??= usual.slice(0, index)).push(name);
            }
        }
        // An array that was pushed to keeps room for 16 more items.
        return names?.slice() ?? usual;
    }

    /** Stops at the end of a block, and tells how many bytes were read and how much of the stated size is left. */
    public stop(): { length: number; sizeLeft: number } {
        expectThat(this._index === this._tokens.length, "a block holds more than it should");
        return { length: this._offset, sizeLeft: this._sizeLeft };
    }

    /** Checks that nothing is left. */
    public end(): void {
        const isAtEnd = this._index === this._tokens.length && this._offset === this._bytes.length;
        expectThat(isAtEnd && this._sizeLeft === 0, "it holds more or less than its header says");
    }

    private _toText(token: Token): string {
        if (typeof token === "string") {
            return token;
        }
        expectThat(Array.isArray(token) && token[0] === Kind.Text, "a text is missing");
        return runNow(this.nextPieces(token[1]));
    }
}
