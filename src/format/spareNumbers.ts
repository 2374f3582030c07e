// A capture, the codec and a load each need an array with the places of all objects, one after the other. They share a
// few, since new memory is slow to get, and V8 collects the whole heap whenever 64 MB of typed arrays have piled up.

const LargeLength = 2 ** 16;

/** A large one takes megabytes, so the garbage collector may have them between uses. */
let spares: WeakRef<Float64Array[]> | undefined;
/** Each large array keeps the others, or a young one would go at the next minor collection. */
const listsByArray = new WeakMap<Float64Array, Float64Array[]>();

/** An array with at least `length` numbers, which are left over from its last use. */
export function borrowNumbers(length: number): Float64Array {
    const list = (length > 0 && spares?.deref()) || [];
    for (let spare; (spare = list.pop());) {
        if (spare.length >= length) {
            return spare;
        }
    }
    return new Float64Array(1.25 * length);
}

/** Lets another borrow an array. Nothing may use it afterwards. */
export function returnNumbers(numbers: Float64Array): void {
    if (numbers.length > 0) {
        const list = spares?.deref() ?? [];
        list.push(numbers);
        void (numbers.length >= LargeLength && listsByArray.set(numbers, list));
        spares = new WeakRef(list);
    }
}
