// A GUI control that no saved field holds may show the game or a menu, so a load leaves it alone. Saves and loads name
// those that play has changed, added or removed.
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import type { IIssue } from "../common/issues.js";
import { BuiltValue } from "../values/built.js";
import { isSameData } from "../values/storedData.js";
import { builtControls, guisOf, heldControls, type IControl, type IGuiTexture, readShown } from "./gui.js";
import { callAbove, namingIssue } from "./lateContent.js";

const Advice =
    "Keep it in a field of SaveAll's state, or of an instance with a create. If the game sets it from saved state, " +
    "or it needs no saving, leave it or its texture out with SaveAll's filter.";

/** The controls of a scene, as they were when its game first loaded or started. */
export class LooseControls {
    private readonly _built = new Map<IControl, { shown: Fields; above: readonly object[] }>();

    public constructor(private readonly _scene: Scene) {
        this._visit((control, above) => !!this._built.set(control, { shown: readShown(control), above }));
    }

    /** The issue that names those which differ now, if any do. `logged` has the names that the log has had. */
    public issue(logged: Set<string>, outcome: string): IIssue | undefined {
        const options = callAbove(null, this._scene)?.options;
        const [names, gone] = [new Set<string>(), new Map(this._built)];
        const name = (control: IControl, above: readonly object[]): void => {
            const isWanted = [...above, control].every(
                (each) => !heldControls.has(each) && (!options!.filter || options!.filter(each)),
            );
            void (isWanted && names.add(control.name || control.typeName));
        };
        if (!options) {
            return undefined;
        }
        this._visit((control, above) => {
            const built = gone.get(control);
            gone.delete(control);
            const home = BuiltValue.HomeOf(control);
            const isSaved = builtControls.has(control) || (!!home && !home.holder);
            void (isSaved || (built && isSameData(built.shown, readShown(control))) || name(control, above));
            // What came with a new one goes by its name.
            return !!built || isSaved;
        });
        gone.forEach(({ above }, control) => gone.has(above.at(-1) as IControl) || name(control, above));
        const textOf = (list: string): string => `Play has changed ${list} of the GUI, ${outcome}. ${Advice}`;
        return namingIssue([...names], textOf, logged);
    }

    /** Calls back with each control and what it is in, and enters those for which that returns true. */
    private _visit(visit: (control: IControl, above: readonly object[]) => boolean): void {
        const enter = ({ children = [] }: IControl, above: readonly (IControl | IGuiTexture)[]): void =>
            children.forEach((child) => visit(child, above) && enter(child, [...above, child]));
        guisOf(this._scene).forEach((gui) => enter(gui.rootContainer, [gui]));
    }
}
