import * as v from "valibot";

/** A whole number from 0 up, in a message or a file. */
export const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
