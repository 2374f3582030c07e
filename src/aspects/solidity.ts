import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { shadow } from "../motion/adapter.js";
import { updateDrawLists } from "../motion/drawLists.js";
import { type IAspect, isNumbers } from "./aspect.js";
import { listed } from "./settings.js";

type Solidity = [checkCollisions: number, group: number, mask: number, isPickable: number, isRemoved: number];

/** Which meshes are in a scene. Babylon has only a list of them, and announces an addition late. */
class Presence {
    public readonly present: WeakSet<AbstractMesh>;
    /** Spares the look-up for each mesh of a scene that has lost none. */
    public hasLostAny = false;
    /** Shared by the meshes that are built alike, as most are. */
    public lastBuilt: IBuilt | undefined;

    public constructor(scene: Scene) {
        const { addMesh } = scene;
        this.present = new WeakSet(scene.meshes);
        scene.onMeshRemovedObservable.add((mesh) => {
            this.present.delete(mesh);
            this.hasLostAny = true;
        });
        shadow(scene, {
            addMesh: (mesh, ...rest) => {
                const count = scene.meshes.length;
                addMesh.call(scene, mesh, ...rest);
                // Nothing is added while a container loads.
                if (scene.meshes.length > count) {
                    this.present.add(mesh);
                }
            },
        });
    }
}

interface IBuilt {
    readonly checkCollisions: boolean;
    readonly collisionGroup: number;
    readonly collisionMask: number;
    readonly isPickable: boolean;
    /** Undefined for a mesh that is built outside the scene, as in a container. The game adds and removes that one. */
    readonly presence: Presence | undefined;
}

const presences = new WeakMap<Scene, Presence>();

/** Whether a mesh stops `moveWithCollisions` and picks, and whether `removeMesh` has taken it out, if play changed that. */
export const solidity: IAspect<AbstractMesh, Solidity, IBuilt> = {
    name: "solidity",
    whole: {
        isReadFinal: true,
        read: (mesh) => toNumbers(mesh, isRemoved(mesh, { presence: presenceOf(mesh.getScene()) })),
        write: (mesh, value, _, context) =>
            solidity.write(mesh, value, { ...hold(mesh), presence: presenceOf(mesh.getScene()) }, context),
    },
    endsWithNode: true,
    hold,
    holdMore: (mesh, built) => {
        const isAdded = !built.presence && presenceOf(mesh.getScene()).present.has(mesh);
        return isAdded || isRemoved(mesh, built) || !hasFlagsOf(mesh, built) ? hold(mesh) : built;
    },
    read: (mesh, built) => {
        const isOut = isRemoved(mesh, built);
        return isOut || !hasFlagsOf(mesh, built) ? toNumbers(mesh, isOut) : undefined;
    },
    settings: /* @__PURE__ */ listed((built) => toNumbers(built, false)),
    fits: (value) => isNumbers(value) && value.length === 5,
    write: (mesh, value, built) => {
        const [collides, group, mask, isPickable, isOut] = value ?? toNumbers(built, false);
        mesh.checkCollisions = collides === 1;
        mesh.collisionGroup = group;
        mesh.collisionMask = mask;
        mesh.isPickable = isPickable === 1;
        if ((isOut === 1) !== isRemoved(mesh, built) && !mesh.isDisposed()) {
            mesh.getScene()[isOut === 1 ? "removeMesh" : "addMesh"](mesh);
            updateDrawLists(mesh);
        }
    },
};

function hold(mesh: AbstractMesh): IBuilt {
    const all = presenceOf(mesh.getScene());
    const presence = all.present.has(mesh) ? all : undefined;
    const { checkCollisions, collisionGroup, collisionMask, isPickable } = mesh;
    const last = all.lastBuilt;
    return last && last.presence === presence && hasFlagsOf(mesh, last)
        ? last
        : (all.lastBuilt = { checkCollisions, collisionGroup, collisionMask, isPickable, presence });
}

function presenceOf(scene: Scene): Presence {
    return presences.get(scene) ?? presences.set(scene, new Presence(scene)).get(scene)!;
}

function isRemoved(mesh: AbstractMesh, { presence }: Pick<IBuilt, "presence">): boolean {
    return presence !== undefined && presence.hasLostAny && !presence.present.has(mesh);
}

function hasFlagsOf(mesh: AbstractMesh, built: IBuilt): boolean {
    return (
        mesh.checkCollisions === built.checkCollisions &&
        mesh.collisionGroup === built.collisionGroup &&
        mesh.collisionMask === built.collisionMask &&
        mesh.isPickable === built.isPickable
    );
}

function toNumbers(from: Omit<IBuilt, "presence">, isOut: boolean): Solidity {
    const { checkCollisions, collisionGroup, collisionMask, isPickable } = from;
    return [Number(!!checkCollisions), collisionGroup, collisionMask, Number(!!isPickable), Number(isOut)];
}
