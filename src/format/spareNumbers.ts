// A capture, the codec and a load each need an array with the places of all objects, one after the other. They share it,
// since V8 collects the whole heap whenever 64 MB of typed arrays have piled up.

/** A large one takes megabytes, so the garbage collector may have it between uses. */
const spares: WeakRef<Float64Array>[] = [];

/** An array with at least `length` numbers, which are left over from its last use. */
export function borrowNumbers(length: number): Float64Array {
    while (length > 0 && spares.length > 0) {
        const spare = spares.pop()!.deref();
        if (spare && spare.length >= length) {
            return spare;
        }
    }
    return new Float64Array(1.25 * length);
}

/** Lets another borrow an array. Nothing may use it afterwards. */
export function returnNumbers(numbers: Float64Array): void {
    void (numbers.length > 0 && spares.push(new WeakRef(numbers)));
}
