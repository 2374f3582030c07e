import type { SavedRef } from "../common/records.js";
import { packBlock } from "./blocks.js";
import { checkSize } from "./faults.js";
import { runNow, type Steps } from "./steps.js";
import { encodeTokens } from "./tokenCodec.js";
import { Kind, markerOf, sizeOf, TextPieceLength, type Token, TokensPerStep } from "./tokens.js";
import type { IOpenContainer } from "./writeValue.js";

/** A block ends once it may hold this many bytes. With one more token of at most 29 KiB it is still under 64 KiB. */
export const BlockLength = 32 * 1024;
/** Bytes of this length get a block, and so a code table, of their own. */
const OwnBlockLength = 2048;

/** JSON takes six bytes for half a surrogate pair and for most control characters, which their size would not cover. */
const UnsafeText = /[^\P{Cc}\t\n\r]|\p{Cs}/u;

/** Collects tokens into blocks. */
export class TokenWriter {
    public blocks: Uint8Array[] = [];
    /** The first `depth` are the containers that `writeValue` is inside of. Each object serves for one after another. */
    public readonly open: IOpenContainer[] = [];
    public depth = 0;
    /** The unpacked size so far. */
    public size = 0;
    /** The keys of the sections that the references so far lead to. */
    public references: Set<string> | undefined;

    /** Each name's number, plus `_firstName`. A lower one is from before a `restart`. */
    private readonly _names = new Map<string, number>();
    private _firstName = 0;
    private _nextName = 0;
    /** The first `_count` wait for their block. The array serves for one block after another. */
    private readonly _tokens: Token[] = [];
    private _count = 0;
    private _length = 0;
    private _isPauseDue = false;

    /** `_explain` names the largest values, for the error when the size passes its limit. */
    public constructor(private readonly _explain?: () => string) {}

    /** Begins another run. Thousands of small chunks are written far faster by one writer than by one each. */
    public restart(): void {
        this.blocks = [];
        this.references = undefined;
        this.size = this._count = this._length = 0;
        this._firstName = this._nextName;
    }

    /** True once when the caller should yield. */
    public shouldPause(): boolean {
        const isDue = this._isPauseDue;
        this._isPauseDue = false;
        return isDue;
    }

    /** Adds to the unpacked size. */
    public count(size: number): void {
        checkSize((this.size += size), this._explain);
    }

    public put(token: Token): void {
        this.count(sizeOf(token));
        this._tokens[this._count++] = token;
        this._length += mostBytesOf(token);
        this._isPauseDue ||= this._count % TokensPerStep === 0;
        if (this._length >= BlockLength) {
            this.endBlock();
        }
    }

    public putBytes(bytes: Uint8Array): void {
        const isAlone = bytes.length >= OwnBlockLength;
        if (isAlone) {
            this.endBlock();
        }
        this._length += isAlone ? BlockLength : bytes.length;
        this.put(bytes);
    }

    /** The same for bytes that are not worth the time that it takes to deflate them. */
    public putPlainBytes(bytes: Uint8Array): void {
        this.endBlock();
        this.count(sizeOf(bytes));
        this.blocks.push(packBlock(encodeTokens([bytes]), true));
        this._isPauseDue = true;
    }

    public putNumber(value: number): void {
        this.put(Object.is(value, -0) ? [Kind.NegativeZero, 0] : value);
    }

    public putNumbers(values: readonly number[]): void {
        for (let index = 0; index < values.length; index++) {
            this.putNumber(Number(values[index]));
        }
    }

    public putText(text: string): void {
        if (isSingleToken(text)) {
            this.put(text);
        } else {
            runNow(this.putPieces(text));
        }
    }

    /** Writes any text as JSON strings, which escape what UTF-8 would lose. Yields after each. */
    public *putPieces(text: string): Steps {
        this.put([Kind.Text, Math.ceil(text.length / TextPieceLength)]);
        for (let at = 0; at < text.length; at += TextPieceLength) {
            this.put(JSON.stringify(text.slice(at, at + TextPieceLength)));
            yield;
        }
    }

    /** Text that tends to repeat, such as a field's name: written once, and by its number from then on. */
    public putName(name: string): void {
        const index = (this._names.get(name) ?? -1) - this._firstName;
        if (index < 0) {
            this._names.set(name, this._nextName++);
            this.putText(name);
        } else {
            this.put(index);
        }
    }

    public putReference({ section, id }: SavedRef): void {
        (this.references ??= new Set()).add(section);
        this.put(markerOf(Kind.Reference, 0));
        this.putName(section);
        this.putText(id);
    }

    /** Writes how many names there are, and then each. */
    public putNames(names: readonly string[]): void {
        this.put(names.length);
        for (let index = 0; index < names.length; index++) {
            this.putName(names[index]);
        }
    }

    /** Goes on with what `other` has written. This one must have written no name and no reference. */
    public append(other: TokenWriter): void {
        if (other.blocks.length > 0 || this._length + other._length >= BlockLength) {
            this.endBlock();
        }
        other.blocks.forEach((block) => this.blocks.push(block));
        other._tokens.slice(0, other._count).forEach((token) => (this._tokens[this._count++] = token));
        this._length += other._length;
        this.references = other.references;
        checkSize((this.size += other.size), other._explain);
    }

    /** All that was written as plain bytes, which the next block overwrites; undefined once a block has been packed. */
    public toPlain(): Uint8Array | undefined {
        return this.blocks.length === 0 ? encodeTokens(this._tokens, this._count) : undefined;
    }

    /** Packs the tokens that wait. */
    public endBlock(): void {
        if (this._count > 0) {
            this.blocks.push(packBlock(encodeTokens(this._tokens, this._count)));
            this._count = 0;
            this._length = 0;
            this._isPauseDue = true;
        }
    }
}

/** The most that a token takes in a block, apart from a byte string's own bytes. */
function mostBytesOf(token: Token): number {
    if (typeof token === "number") {
        return (token & 63) === token ? 3 : (token & 0xffff) === token ? 6 : 13;
    }
    return typeof token === "string" ? 3 + 3 * token.length : Array.isArray(token) && token[1] >= 64 ? 13 : 8;
}

/** Whether `value` is one short token. */
export function isSingleToken(value: unknown): value is Token {
    switch (typeof value) {
        case "number":
            return !Object.is(value, -0);
        case "string":
            return value.length <= TextPieceLength && !UnsafeText.test(value);
        default:
            return typeof value === "boolean" || value === null || value === undefined;
    }
}
