// Reads Babylon GUI by its members, since that package is optional.
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Fields } from "../common/fields.js";
import { type IName, type Names, withoutNumbers } from "./names.js";

/** What is needed of a GUI control. */
export interface IControl {
    readonly name?: string;
    readonly typeName: string;
    readonly children?: readonly IControl[];
    readonly linkedMesh?: Node | null;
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

/** Whether an object is a GUI control. */
export function isControl(object: object): object is IControl {
    return "typeName" in object && "linkWithMesh" in object;
}

/** What a control shows. A bar's size counts, but not one that follows from the control's own contents. */
export function controlFields(control: IControl): Fields {
    const fields = control as unknown as Fields;
    const isFitted = fields.resizeToFit || fields.autoScale || control.typeName === "StackPanel";
    const sizes = [!fields.adaptWidthToChildren && "width", !fields.adaptHeightToChildren && "height"];
    const names = [...Shown, ...(isFitted ? [] : sizes)].filter((name): name is string => !!name && name in fields);
    return Object.fromEntries(names.map((name) => [name, fields[name]]));
}

/** A control of a scene's GUI. */
export interface IFoundControl {
    readonly control: IControl;
    /** The control or the mesh that it comes and goes with. */
    readonly parent?: IControl | Node;
    readonly texture: BaseTexture;
}

/** The controls of a scene's GUIs, parents first, but for those of this package's screens. */
export function findControls(scene: Scene): IFoundControl[] {
    const guis = scene.textures.filter(
        (texture) =>
            texture.getClassName() === "AdvancedDynamicTexture" && !texture.reservedDataStore?.isContinuityScreen,
    );
    const meshOf = new Map<BaseTexture, Node>();
    for (const mesh of guis.length > 0 ? scene.meshes : []) {
        mesh.material?.getActiveTextures().forEach((texture) => meshOf.set(texture, meshOf.get(texture) ?? mesh));
    }
    const found: IFoundControl[] = guis.flatMap((texture) =>
        (texture as unknown as { rootContainer: Required<IControl> }).rootContainer.children.map((control) => ({
            control,
            parent: control.linkedMesh ?? meshOf.get(texture),
            texture,
        })),
    );
    for (const { control: parent, texture } of found) {
        parent.children?.forEach((control) => found.push({ control, parent, texture }));
    }
    return found;
}

/** Names a control by its parent, which must have been named, and returns that parent's key too. */
export function nameControl({ control, parent, texture }: IFoundControl, names: Names): [IName, string | undefined] {
    const above = parent && (isControl(parent) ? names.claim(parent, "", "") : names.ofNode(parent));
    const own = control.name || control.typeName;
    const key = `control ${above?.key ?? texture.name}/${withoutNumbers(own)}`;
    return [names.claim(control, key, `${above?.id ?? texture.name}/${own}`), above?.key];
}
