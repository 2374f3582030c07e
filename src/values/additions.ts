// What a patch adds to a collection whose members play had changed.
import { isPlainObject } from "../common/fields.js";
import { Built } from "./built.js";
import { isObject } from "./kinds.js";
import { hashValue } from "./storedData.js";
import { itemsOf } from "./tree.js";

/** Of a longer collection a save has only the number of items. */
const MaxHashed = 1024;

/** The additions to one saved collection. */
export interface IAdditions {
    /** The items of the built collection that it gets. */
    readonly items: unknown[];
    /** The built collection, if that has others which play may as well have removed. */
    inDoubt?: Built;
}

/**
 * `former` is `membersOf` the collection as the saved game had built it, or undefined if `stored` has just those.
 * `isSaved` says whether the save has an object or a node of `built`.
 */
export function findAdditions(
    stored: object,
    former: string | undefined,
    built: Built,
    isSaved: (item: unknown) => boolean,
): IAdditions {
    const isKey = built.kind !== "list";
    const step = built.kind === "map" ? 2 : 1;
    const saved = membersIn(built.kind, itemsOf(stored)).map((item) =>
        isPlainObject(item) ? tokenOfFields(item.id, Object.values(item)) : tokenOf(item, isKey),
    );
    const isListed = former === undefined || former.startsWith(",");
    const tokens = former === undefined ? saved : isListed ? former.slice(1).split(",") : [];
    let left = isListed ? tokens.length : Number(former) / step || 0;
    const counts = new Map<string, number>(isListed ? [] : [["", left]]);
    tokens.forEach((token) => counts.set(token, (counts.get(token) ?? 0) + 1));
    const members = membersIn(built.kind, built.items).map((item, at) => ({
        item,
        at: at * step,
        token: isListed || left === 0 ? tokenOf(item, isKey) : "",
        isSaved: isObject(item) && isSaved(item),
    }));
    const wasBuilt = (token: string): boolean => counts.get(token)! > 0 && !!counts.set(token, counts.get(token)! - 1);
    members.forEach(({ token, isSaved }) => isSaved && (wasBuilt(token), left--));
    const others = members.filter(({ isSaved }) => !isSaved);
    const fresh = others.filter(({ token }) => !wasBuilt(token));
    left -= others.length - fresh.length;
    const hasBlanks = others.filter(({ token }) => !token).length > fresh.filter(({ token }) => !token).length;
    const [known, inSave] = [new Set(tokens), new Set(saved)];
    const additions: IAdditions = { items: [] };
    for (const { item, at, token } of fresh) {
        // Any other may be a member that has gone, in other words.
        const hasId = token !== "" && (isKey || (item instanceof Built && tokenOf(item.at("id"), true) !== ""));
        if (token && inSave.has(token) && !known.has(token)) {
            // Play or a migration has added it already.
            continue;
        } else if (hasId || (left <= 0 && (token !== "" || !hasBlanks))) {
            additions.items.push(...built.items.slice(at, at + step));
        } else {
            additions.inDoubt = built;
        }
    }
    return additions;
}

/** The tokens of a collection's members, or of a map's keys, each after a comma. Undefined if they tell nothing. */
export function listTokens({ kind, items }: Built): string | undefined {
    const members = membersIn(kind, items);
    const tokens = members.length > MaxHashed ? [] : members.map((item) => tokenOf(item, kind !== "list"));
    return tokens.some(Boolean) ? `,${tokens.join()}` : undefined;
}

/** What tells an item from others in any version: a text, or an object's `id` or else its texts. "" if nothing does. */
function tokenOf(item: unknown, isKey: boolean): string {
    if (item instanceof Built) {
        return tokenOfFields(item.at("id"), item.kind === "map" ? [] : item.items);
    }
    return typeof item === "string" || (isKey && typeof item === "number") ? hashOf(item) : "";
}

/** The same for an object with these fields. */
function tokenOfFields(id: unknown, fields: readonly unknown[]): string {
    const texts = fields.filter((each) => typeof each === "string");
    return tokenOf(id, true) || (texts.length > 0 ? hashOf(texts) : "");
}

function hashOf(value: unknown): string {
    return hashValue({ value }).toString(36);
}

/** The keys among a map's items, or else all of the items. */
function membersIn(kind: Built["kind"], items: readonly unknown[]): readonly unknown[] {
    return kind === "map" ? items.filter((_, at) => at % 2 === 0) : items;
}
