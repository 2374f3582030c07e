// Babylon GUI is optional, so it is read by its members.
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { type Fields, isPlainObject } from "../common/fields.js";
import type { Report } from "../common/issues.js";
import { listNames } from "../state/metadata.js";
import type { IHeldKind } from "./heldObjects.js";

/** What is needed of a GUI control. */
export interface IControl {
    readonly name?: string;
    readonly uniqueId: number;
    readonly typeName: string;
    readonly parent: IControl | null;
    readonly host?: IGuiTexture;
    readonly children?: readonly IControl[];
    readonly linkedMesh?: Node | null;
    dispose(): void;
}

/** What is needed of an `AdvancedDynamicTexture`. */
export interface IGuiTexture {
    readonly name: string;
    readonly uniqueId: number;
    readonly rootContainer: Required<IControl>;
    readonly focusedControl: IControl | null;
}

/** What a control shows of the game. Its place is left out, since layout and linked meshes decide that. */
const Shown = [
    "isVisible",
    "text",
    "value",
    "isChecked",
    "source",
    "cellId",
    "color",
    "background",
    "alpha",
    "isEnabled",
];

/** The controls in the fields that a `state` of `SaveAll` was built with. */
export const builtControls = new WeakSet<object>();
/** The controls and textures that instances with a `create` have held. What is in one is saved with it. */
export const heldControls = new WeakSet<object>();

/** A scene's GUI textures, but for those of this package's screens. */
export function guisOf(scene: Scene): (BaseTexture & IGuiTexture)[] {
    return scene.textures.filter(isGuiTexture).filter((texture) => !texture.reservedDataStore?.isContinuityScreen);
}

/** Whether an object is a GUI control. */
export function isControl(object: object): object is IControl {
    return "typeName" in object && "linkWithMesh" in object;
}

/** Whether an object is an `AdvancedDynamicTexture`. */
export function isGuiTexture<T extends object>(object: T): object is T & IGuiTexture {
    return "rootContainer" in object && "focusedControl" in object;
}

/** What a control shows. A bar's size counts, but not one that follows from the control's own contents. */
export function controlFields(control: IControl): Fields {
    const fields = control as unknown as Fields;
    const isFitted = fields.resizeToFit || fields.autoScale || control.typeName === "StackPanel";
    const sizes = [!fields.adaptWidthToChildren && "width", !fields.adaptHeightToChildren && "height"];
    const names = [...Shown, ...(isFitted ? [] : sizes)].filter((name): name is string => !!name && name in fields);
    return Object.fromEntries(names.map((name) => [name, fields[name]]));
}

/** Those of the `controlFields` that a save can hold. */
export function readShown(control: IControl): Fields {
    return Object.fromEntries(Object.entries(controlFields(control)).filter(([, value]) => Object(value) !== value));
}

/** The inverse. It passes over what does not fit. */
export function writeShown(control: IControl, saved: unknown): void {
    for (const [key, present] of isPlainObject(saved) ? Object.entries(readShown(control)) : []) {
        const value = (saved as Fields)[key] ?? present;
        void (value === present || Object(value) === value || Reflect.set(control, key, value));
    }
}

/** What a control and those in it show. */
function readTree(control: IControl): Fields {
    return { ...readShown(control), ...(control.children?.length && { children: control.children.map(readTree) }) };
}

function writeTree(control: IControl, saved: unknown): void {
    const children = (saved as Fields | null)?.children;
    writeShown(control, saved);
    if (Array.isArray(children) && children.length === control.children?.length) {
        control.children.forEach((child, at) => writeTree(child, children[at]));
    }
}

/**
 * The controls and GUI textures that instances with a `create` hold. One may be the instance's own, or a part of the
 * game's HUD, so none goes before the new instances have been made.
 */
export class HeldGui implements IHeldKind<IControl | IGuiTexture> {
    public readonly className = "GUI";
    /** Those of the instances that have gone, unless a new one has them too. */
    private readonly _left = new Set<IControl | IGuiTexture>();

    public is(live: object): boolean {
        return isControl(live) || isGuiTexture(live);
    }

    public read(live: IControl | IGuiTexture): Fields {
        heldControls.add(live);
        return readTree(isControl(live) ? live : live.rootContainer);
    }

    public write(live: IControl | IGuiTexture, saved: unknown): void {
        heldControls.add(live);
        this._left.delete(live);
        writeTree(isControl(live) ? live : live.rootContainer, saved);
    }

    public dispose(live: IControl | IGuiTexture): void {
        heldControls.add(live);
        this._left.add(live);
    }

    /** Disposes of the controls that followed a node which has gone, and names the rest that came after `playSince`. */
    public sweep(scene: Scene, playSince: number, report: Report): void {
        const left = [...this._left];
        const isOrphan = (each: object): each is IControl => isControl(each) && !!each.linkedMesh?.isDisposed();
        const isShown = (each: IControl | IGuiTexture | null | undefined): boolean =>
            !!each &&
            (isControl(each)
                ? isShown(each.parent ?? (each.host?.rootContainer === each ? each.host : null))
                : (scene.textures as object[]).includes(each));
        this._left.clear();
        left.filter(isOrphan).forEach((each) => each.uniqueId > playSince && each.dispose());
        const shown = left.filter((each) => (each.uniqueId > playSince || isOrphan(each)) && isShown(each));
        const names = new Set(shown.map((each) => each.name || (each as IControl).typeName));
        if (names.size > 0) {
            const cause = `Instances that have gone held ${listNames([...names])} of the GUI, which stays on the screen`;
            report({ code: "unsavedObject", message: `${cause}. If it was theirs, dispose of it with its instance.` });
        }
    }
}
