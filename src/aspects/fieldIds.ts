// A constructor may name its nodes by chance or by the time. The nodes of an instance with a `create` go by their field,
// also where the game is built with that instance, so that they have entries. A save therefore lists their ids and names
// by field, and a load gives those to the nodes that are in the same fields now.
import { Node } from "@babylonjs/core/node.js";
import type { Fields } from "../common/fields.js";
import { entries, type Entry } from "../state/entry.js";
import type { Owner } from "../state/owner.js";
import type { Built, BuiltValue } from "../values/built.js";
import { pathOf } from "../values/contents.js";
import type { TypeRegistry } from "../values/types.js";

/** `entryId` comes first, and then the node's own `id` and `name`. */
type Names = [entryId: string, id: string, name: string];
type Row = [field: string, ...Names];

function rename(owner: Owner, entry: Entry, id: string): void {
    const [old, last] = [entry.id, owner.disposed.get(entry.id)];
    entry.id = entry.name = id;
    void (owner.entries.delete(old) && owner.entries.set(id, entry));
    void (last && owner.disposed.delete(old) && owner.setDisposed({ ...last, id }, id));
    owner.noteChange();
    entry.settle();
}

/** The nodes of the created instances that one value is built with. */
export class FieldIds {
    /** By field: the node's names as it was built, and its entry's id now. */
    private readonly _byField = new Map<string, { built: Names; entryId: string }>();
    /** For the fields that are an object's own: what each holds now. */
    private readonly _readers = new Map<string, () => unknown>();
    private _restored: readonly Row[] = [];

    /** `_find` gives the entry with an id, also of a disposed node. Namesakes have their own way to be told apart. */
    public constructor(
        value: BuiltValue,
        types: TypeRegistry,
        private readonly _owner: Owner,
        private readonly _find: (id: string) => Entry | undefined,
    ) {
        const seen = new Set<Node>();
        const add = (node: Node, field: string): void => {
            const entry = entries.get(node);
            if (entry?.options.isImplicit && _find(entry.id) === entry && seen.size < seen.add(node).size) {
                if (entry.id === entry.name && !_owner.namesakes?.has(entry.name)) {
                    this._byField.set(field, { built: [entry.id, node.id, node.name], entryId: entry.id });
                }
                node.getChildren().forEach((child, at) => add(child, `${field}/${at}`));
            }
        };
        const isInCreated = (each: Built | undefined): boolean =>
            !!each?.holder &&
            ((each.kind === "instance" && !!types.of(each.live)?.factory) || isInCreated(each.holder));
        for (const built of value.all.filter(isInCreated)) {
            const steps = pathOf(built);
            built.items.forEach((item, at) => {
                if (item instanceof Node) {
                    const key = built.keys[at];
                    const field = [...steps, key ?? at].join(".");
                    const read = (): unknown => ((value.at(steps) as Built | undefined)?.live as Fields)?.[key];
                    add(item, field);
                    void (key !== undefined && this._byField.has(field) && this._readers.set(field, read));
                }
            });
        }
    }

    public get isEmpty(): boolean {
        return this._byField.size === 0;
    }

    /** The unsaved nodes that play has put in the fields of disposed ones, as in a respawn, each after that one. */
    public respawned(): [old: Node, heir: Node][] {
        return Array.from(this._readers).flatMap(([field, read]): [Node, Node][] => {
            const [old, heir] = [this._find(this._byField.get(field)!.entryId)?.node, read()];
            return old?.isDisposed() && heir instanceof Node && !heir.isDisposed() && !entries.has(heir)
                ? [[old, heir]]
                : [];
        });
    }

    /** What a save holds. */
    public read(): Row[] {
        return Array.from(this._byField).flatMap(([field, { entryId }]): Row[] => {
            const node = this._find(entryId)?.node;
            return node ? [[field, entryId, node.id, node.name]] : [];
        });
    }

    /** Before records are given out: gives each entry its id in `saved`, or with none its built one, if that id is free. */
    public takeIds(saved: unknown): void {
        const isRow = (row: unknown): row is Row =>
            Array.isArray(row) && row.length === 4 && row.every((each) => typeof each === "string");
        const owner = this._owner;
        this._restored = Array.isArray(saved) ? saved.filter(isRow) : [];
        const wanted = new Map(this._restored.map(([field, entryId]) => [field, entryId]));
        const taken = new Set(wanted.values());
        for (const [field, own] of this._byField) {
            const [entry, id] = [this._find(own.entryId), wanted.get(field) ?? own.built[0]];
            // A node whose id the save has keeps it, since a patch may have put it in another field.
            if (entry && !taken.has(entry.id) && !owner.entries.has(id) && !owner.disposed.has(id)) {
                rename(owner, entry, id);
                own.entryId = id;
            }
        }
    }

    /** Once the instances have been made: gives the nodes the names that the game's values know them by. */
    public takeNames(): void {
        const saved = new Map(this._restored.map(([, ...names]) => [names[0], names]));
        for (const { built, entryId } of this._byField.values()) {
            const [, id, name] = saved.get(entryId) ?? built;
            Object.assign(this._find(entryId)?.node ?? {}, { id, name });
        }
    }

    /** A `create` has made these nodes again, each for the entry with an id. They count as built with their new names. */
    public noteRemade(heirs: ReadonlyMap<string, Node>): void {
        for (const own of this._byField.values()) {
            const heir = heirs.get(own.entryId);
            own.built = heir ? [own.built[0], heir.id, heir.name] : own.built;
        }
    }
}
