// A game's HUD is GUI controls in the fields of its own objects. No save can hold a control, but it can hold what play
// has changed of what one shows.
import { type Fields, isPlainObject } from "../common/fields.js";
import type { Built, BuiltValue } from "../values/built.js";
import { pathOf } from "../values/contents.js";
import { builtControls, type IControl, isControl, readShown, writeShown } from "./gui.js";

/** A place in a `state` that was built with a control. */
interface ISlot {
    /** A `create` may make it anew. */
    find(): IControl | undefined;
    readonly path: string;
    readonly built: Fields;
}

/** The GUI controls that a `state` was built with. */
export class FieldControls {
    private readonly _slots: readonly ISlot[];

    public constructor(value: BuiltValue | undefined) {
        const controls = (value?.all ?? []).filter(({ kind, live }) => kind === "foreign" && isControl(live));
        this._slots = controls.map((each) => {
            const steps = pathOf(each);
            const find = (): IControl | undefined => {
                const live = (value!.at(steps) as Built | undefined)?.live;
                return live && isControl(live) ? (builtControls.add(live), live) : undefined;
            };
            builtControls.add(each.live);
            return { find, path: steps.join("."), built: readShown(each.live as IControl) };
        });
    }

    /** Whether it has none. */
    public get isEmpty(): boolean {
        return this._slots.length === 0;
    }

    /** What a save holds: by each control's path, what it shows otherwise than it was built to. */
    public read(): Fields {
        const changes = this._slots.map(({ find, path, built }) => {
            const control = find();
            const shown = Object.entries(control ? readShown(control) : built);
            return [path, shown.filter(([key, item]) => !Object.is(item, built[key]))] as const;
        });
        return Object.fromEntries(
            changes.flatMap(([path, all]) => (all.length ? [[path, Object.fromEntries(all)]] : [])),
        );
    }

    /** The inverse. */
    public write(saved: unknown): void {
        for (const { find, path, built } of this._slots) {
            const [control, changes] = [find(), isPlainObject(saved) && saved[path]];
            void (control && writeShown(control, { ...built, ...(isPlainObject(changes) && changes) }));
        }
    }
}
