/** The last of each group comes first, so that `pop` takes them in order. */
export function groupBy<T, Key>(items: readonly T[], keyOf: (item: T) => Key): Map<Key, T[]> {
    const groups = new Map<Key, T[]>();
    [...items].reverse().forEach((item) => groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]));
    return groups;
}
