// A save says what a collection that play has changed was built with, so that a load can tell a member that a patch has
// added from one that play had removed.
import { Built } from "./built.js";

/** `listTokens`, which comes with the code that restores. Until then a save has only the number of members. */
export const memberTokens: { list?(built: Built): string | undefined } = {};

/** The tokens of a collection's members, each after a comma, or else the number of its items. */
export function membersOf(built: Built): string {
    return (built.members ??= memberTokens.list?.(built) ?? `${built.items.length}`);
}

/** The data of the mark `members` for a collection that play has put in the place of `here`. */
export function replacedMembersOf(here: unknown, kind: string): string | undefined {
    return here instanceof Built && here.kind === kind && /list|set|map/.test(kind) ? membersOf(here) : undefined;
}
