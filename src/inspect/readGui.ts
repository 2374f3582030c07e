// Finds and names the controls of a scene's GUI.
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.js";
import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { guisOf, type IControl, isControl } from "../aspects/gui.js";
import { type IName, type Names, withoutNumbers } from "./names.js";

/** A control of a scene's GUI. */
export interface IFoundControl {
    readonly control: IControl;
    /** The control or the mesh that it comes and goes with. */
    readonly parent?: IControl | Node;
    readonly texture: BaseTexture;
}

/** The controls of a scene's GUIs, parents first, but for those of this package's screens. */
export function findControls(scene: Scene): IFoundControl[] {
    const guis = guisOf(scene);
    const meshOf = new Map<BaseTexture, Node>();
    for (const mesh of guis.length > 0 ? scene.meshes : []) {
        mesh.material?.getActiveTextures().forEach((texture) => meshOf.set(texture, meshOf.get(texture) ?? mesh));
    }
    const found: IFoundControl[] = guis.flatMap((texture) =>
        texture.rootContainer.children.map((control) => ({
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
