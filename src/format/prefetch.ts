// A processor fetches many objects from memory at once only in a short loop. So work on thousands of scattered objects
// goes in batches, each of which such a loop reads first.

/** So few objects stay in the processor's cache from one loop to the next. */
export const BatchLength = 64;

/** Those loops write here, or the compiler would leave their reads out. */
export const fetched = /* @__PURE__ */ new Float64Array(16);
