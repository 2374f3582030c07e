/** Up to this many names that differ only in their last hexadecimal digits may be words, as "cub" and "cube" are. */
const MaxWords = 3;

/** Gives, for each of `names`, what it has in common with those that differ from it only in a counter or a random id. */
export function groupNames(names: Iterable<string>): (name: string) => string {
    const withoutNumbers = (name: string): string => name.replace(/\d+(\.\d+)?/g, "#");
    const withoutId = (name: string): string => withoutNumbers(name.replace(/[\da-f-]+$/, "#"));
    const variants = new Map<string, Set<string>>();
    for (const name of names) {
        variants.set(withoutId(name), (variants.get(withoutId(name)) ?? new Set<string>()).add(withoutNumbers(name)));
    }
    return (name) => ((variants.get(withoutId(name))?.size ?? 0) > MaxWords ? withoutId(name) : withoutNumbers(name));
}
