import fc from "fast-check";

/** A random step of one kind. */
export const is = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });
