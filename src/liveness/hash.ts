const number = /* @__PURE__ */ new Float64Array(1);
const words = /* @__PURE__ */ new Uint32Array(/* @__PURE__ */ (() => number.buffer)());

/** A running 32-bit hash of numbers, to the last bit, and of texts. */
export class Hash {
    private _hash = 0x811c9dc5;

    /** Unsigned. */
    public get value(): number {
        return this._hash >>> 0;
    }

    public add(value: number): this {
        // Machines differ in the bits of NaN.
        number[0] = Number.isNaN(value) ? Infinity : value;
        this._mix(words[0]);
        this._mix(words[1]);
        return this;
    }

    public addAll(values: Iterable<number>): void {
        for (const value of values) {
            this.add(value);
        }
    }

    public addText(text: string): this {
        for (let index = 0; index < text.length; index++) {
            this._mix(text.charCodeAt(index));
        }
        return this.add(text.length);
    }

    private _mix(word: number): void {
        const hash = Math.imul(this._hash ^ word, 0x9e3779b1);
        this._hash = hash ^ (hash >>> 15);
    }
}
