/** Gives access to private members of Babylon or Havok, named with spaces between. Throws if this version lacks one. */
export function requireMembers<T>(target: object, names: string): T {
    const missing = names.split(" ").filter((name) => !(name in target));
    if (missing.length > 0) {
        throw new Error(
            `babylon-continuity needs ${missing.join(" and ")}, which this version of Babylon or Havok lacks. ` +
                "Install a version that the package's peerDependencies accept, or a newer babylon-continuity.",
        );
    }
    return target as T;
}
