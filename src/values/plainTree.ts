// Makes from a `PlainReadout` the stored value that a walk would have made when it was read.
import { type Fields, hasKeys } from "../common/fields.js";
import { type IStoredValue, MarkKind } from "../common/records.js";
import type { Steps } from "../format/steps.js";
import { Built } from "./built.js";
import { pathOf } from "./contents.js";
import { isObject } from "./kinds.js";
import type { PlainReadout } from "./plainReadout.js";
import { isSameData } from "./storedData.js";
import { membersOf, replacedMembersOf } from "./members.js";
import { markAsBuilt, SameMembers } from "./tree.js";

const ItemsPerStep = 1024;

/** An object whose items are being stored. One serves for each depth. */
class Open {
    public copy: Fields | unknown[] = [];
    /** What the previous stored value has at its place, if that is of its kind. */
    public old: Fields | undefined;
    public built: Built | undefined;
    /** Whether its holder was built with it under this key. */
    public isInPlace = false;
    /** Where it ends in the readout, and where its marks start. */
    public end = 0;
    public markAt = 0;
    /** The key of the item that is being stored, and where that is among the built items; -1 if it is not. */
    public key: string | number = 0;
    public index = 0;
    /** How many items it has had so far, and how many of those under built keys. */
    public count = 0;
    public found = 0;
    public states = "";
    public isSame = false;
    public isAsBuilt = false;
    public hasMembers = false;

    /** Comes to an item. Returns what the built value has there. */
    public enter(key: string | number): unknown {
        const { built, found } = this;
        this.key = key;
        this.index = !built ? -1 : built.keys[found] === key ? found : built.indexOf(key);
        return this.index < 0 ? undefined : built!.items[this.index];
    }

    /** `isKept` says that the item is the built one, and `isAsBuilt` that all in it is too. */
    public add(item: unknown, isKept: boolean, isAsBuilt: boolean): void {
        const { key, index } = this;
        (this.copy as Fields)[key] = item;
        this.isSame &&= Object.is(item, this.old![key]);
        this.isAsBuilt &&= isAsBuilt && index === this.count;
        this.hasMembers &&= isKept;
        this.found += index < 0 ? 0 : 1;
        this.count++;
        if (this.built && typeof key === "string") {
            this.states += index < 0 ? "+" : isKept ? "=" : "~";
        }
    }

    /** Completes its marks. Returns its stored form, which is the old one if that is equal. */
    public close(marks: unknown[], texts: Map<string, string>): object {
        const { built, copy, old, markAt, count, states } = this;
        this.isAsBuilt &&= count === built!.items.length;
        if (this.isAsBuilt) {
            marks.length = markAsBuilt(marks, markAt, marks.length);
        } else if (built?.kind === "list") {
            marks[markAt + 2] = this.hasMembers && count === built.items.length ? SameMembers : membersOf(built);
        } else if (built) {
            marks[markAt + 2] = texts.get(states) ?? texts.set(states, states).get(states);
            if (this.found < built.keys.length) {
                const deleted = built.keys.filter((key) => !Object.hasOwn(copy, key));
                marks.splice(markAt + (this.isInPlace ? 3 : 6), 0, marks[markAt], MarkKind.deleted, deleted);
            }
        }
        const isSame = this.isSame && (Array.isArray(copy) ? old!.length === count : hasKeys(old!, Object.keys(copy)));
        // An array that has grown keeps room for 16 more items.
        return isSame ? old! : Array.isArray(copy) && count < 16 ? copy.slice() : copy;
    }
}

/** Shares with `previous` all that is equal. The readout must not be read anew meanwhile. */
export function* storePlain({ items, builts, built }: PlainReadout, previous: IStoredValue): Steps<IStoredValue> {
    const marks: unknown[] = [];
    const texts = new Map<string, string>();
    const numbers = new Map<object, number>();
    // The outermost is a list that holds the value itself.
    const stack = [Object.assign(new Open(), { old: [previous.value], end: items.length })] as Open[];
    let [depth, at, read, count] = [0, 0, 0, 0];
    for (let done = 1; depth > 0 || at < items.length; done++) {
        const open = stack[depth];
        if (at === open.end) {
            stack[--depth].add(open.close(marks, texts), open.isInPlace, open.isInPlace && open.isAsBuilt);
            continue;
        }
        const inHolder = open.enter(Array.isArray(open.copy) ? open.count : (items[at++] as string));
        const here = depth === 0 ? built?.root : inHolder;
        const item = items[at++];
        if (!isObject(item)) {
            const isKept = open.index >= 0 && Object.is(item, here);
            open.add(item, isKept, isKept);
        } else if (!builts[read] && numbers.has(item)) {
            marks.push(count++, MarkKind.link, numbers.get(item));
            const old = open.old?.[open.key];
            open.add(isSameData(old, {}) ? old : {}, false, false);
            // What is in it has been stored at its first place.
            for (const end = items[at--] as number; at < end; at++) {
                read += Number(isObject(items[at]));
            }
        } else {
            const inner = (stack[++depth] ??= new Open());
            const old = open.old?.[open.key];
            const isList = Array.isArray(item);
            inner.copy = isList ? [] : {};
            inner.isSame = isList
                ? Array.isArray(old)
                : isObject(old) && Object.getPrototypeOf(old) === Object.prototype;
            inner.old = inner.isSame ? (old as Fields) : undefined;
            inner.built = builts[read++];
            inner.isAsBuilt = inner.hasMembers = inner.built !== undefined;
            inner.isInPlace = here instanceof Built && here === inner.built;
            inner.end = items[at++] as number;
            inner.markAt = marks.length;
            inner.count = inner.found = 0;
            inner.states = "";
            if (!inner.built) {
                const members = isList ? replacedMembersOf(here, "list") : undefined;
                void (members === undefined || marks.push(count, MarkKind.members, members));
                numbers.set(item, count);
            } else if (inner.isInPlace) {
                marks.push(count, MarkKind.built, "");
            } else {
                marks.push(count, MarkKind.built, "", count, MarkKind.builtAt, pathOf(inner.built));
            }
            count++;
        }
        if (done % ItemsPerStep === 0) {
            yield;
        }
    }
    const [value] = stack[0].copy as unknown[];
    return marks.length > 0 ? { value, marks } : { value };
}
