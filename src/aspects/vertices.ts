import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { GroundMesh } from "@babylonjs/core/Meshes/groundMesh.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { FloatArray, IndicesArray, Nullable } from "@babylonjs/core/types.js";
import { isPlainObject } from "../common/fields.js";
import { entries } from "../state/entry.js";
import { tagOf } from "../values/kinds.js";
import { copyData, isSameData } from "../values/storedData.js";
import { type IAspect, type IAspectContext, isNumbers, reportLoss } from "./aspect.js";
import {
    type Attribute,
    attributeOf,
    editsOf,
    type GeometryEdits,
    Indices,
    watchEdits,
    watchGeometry,
} from "./geometryEdits.js";
import { isSameForm, isSameShape, type Shape, ShapeLength, shapeOf, stretchedTo } from "./shapes.js";

/** A larger geometry is seldom an instance's, and would make a frame wait. */
const MaxPreparedVertices = 10_000;

type Kind = [kind: string, attribute: Attribute | undefined];

type Vertices = {
    /** Whether the mesh has another geometry than it was built with. Then all of that one's kinds are listed. */
    isReplaced: boolean;
    kinds: [kind: string, size: number, isUpdatable: boolean, data: Nullable<Float32Array | Uint32Array>][];
};

/** Of a mesh that an instance holds. `isReplaced` says that no other mesh has its geometry. */
type WholeVertices = Vertices & { shape: Shape };

/** The kinds of a mesh's vertex data that play has edited, and its indices if those. */
export const vertices: IAspect<Mesh, Vertices, GeometryEdits | undefined> = {
    name: "vertices",
    whole: {
        fits: (value) =>
            vertices.fits(value) &&
            isNumbers((value as WholeVertices).shape) &&
            (value as WholeVertices).shape.length === ShapeLength,
        isReadFinal: true,
        read: (mesh, _, context) => readWhole(mesh, context),
        write: (mesh, value, _, context) => writeWhole(mesh, value, context),
    },
    hold: (mesh) => (mesh.geometry ? watchGeometry(mesh, mesh.geometry) : undefined),
    holdMore: (mesh, built) => (mesh.geometry && !isAsBuilt(mesh, built) ? watchGeometry(mesh, mesh.geometry) : built),
    read: (mesh, built, context) => (isAsBuilt(mesh, built) ? undefined : read(mesh, built, context)),
    isAsBuilt,
    fits: (value) =>
        isPlainObject(value) &&
        Array.isArray(value.kinds) &&
        value.kinds.every(
            (each) =>
                typeof each?.[0] === "string" &&
                Number.isInteger(each[1]) &&
                (each[3] === null || tagOf(each[3]) === (each[0] === Indices ? "Uint32Array" : "Float32Array")),
        ),
    write,
    reset: (mesh, built, context) => void (isAsBuilt(mesh, built) || write(mesh, null, built, context)),
};

/** A disposed mesh has no geometry. */
function isReplaced({ geometry }: Mesh, built: GeometryEdits | undefined): boolean {
    return !!geometry && geometry !== built?.geometry;
}

function isAsBuilt(mesh: Mesh, built: GeometryEdits | undefined): boolean {
    return !built?.edited && !isReplaced(mesh, built);
}

function kindsOf(geometry: Geometry): string[] {
    const kinds = geometry.getVerticesDataKinds().filter((kind) => !geometry.getVertexBuffer(kind)?.getIsInstanced());
    return [...kinds, Indices];
}

function read(mesh: Mesh, built: GeometryEdits | undefined, context: IAspectContext): Vertices {
    const { geometry } = mesh;
    const attributes = isReplaced(mesh, built)
        ? kindsOf(geometry!).map((kind): Kind => [kind, attributeOf(geometry!, kind)])
        : [...built!.edited!];
    return toVertices(isReplaced(mesh, built), attributes, context);
}

/** Like geometries share this, so that a save sees at once that they are alike. */
let lastPrepared: WholeVertices | undefined;

/** Watches a geometry that play has made. One that is not updatable is measured now, so that no save has thousands to measure. */
export function prepareWhole(geometry: Geometry): void {
    const edits = watchEdits(geometry);
    if (!edits.originals && !edits.edited && geometry.getTotalVertices() <= MaxPreparedVertices) {
        const value = { isReplaced: geometry.meshes.length === 1, kinds: [], shape: shapeOf(geometry) };
        edits.unedited = lastPrepared = isSameData(value, lastPrepared) ? lastPrepared : value;
    }
}

/** The kinds that are updatable or were seen to be edited. Any other edit shows in the shape. */
function readWhole({ geometry }: Mesh, context: IAspectContext): WholeVertices | undefined {
    if (!geometry) {
        return undefined;
    }
    const isReplaced = geometry.meshes.length === 1;
    const known = editsOf(geometry)?.unedited;
    if (known?.isReplaced === isReplaced) {
        return known as WholeVertices;
    }
    const updatable = kindsOf(geometry).filter((kind) => geometry.isVertexBufferUpdatable(kind));
    const kinds = new Set([...updatable, ...(watchEdits(geometry).edited?.keys() ?? [])]);
    // A saved mesh that shares the geometry saves its edits.
    const attributes = entries.get(geometry.meshes[0])?.aspects
        ? []
        : Array.from(kinds, (kind): Kind => [kind, attributeOf(geometry, kind)]);
    const value = { ...copyData(toVertices(isReplaced, attributes, context)), shape: shapeOf(geometry) };
    editsOf(geometry)!.unedited = kinds.size === 0 ? value : undefined;
    return value;
}

function writeWhole(mesh: Mesh, value: WholeVertices | null, context: IAspectContext): void {
    const makeOwn = (): unknown =>
        value!.isReplaced && mesh.geometry!.meshes.length > 1 && watchEdits(mesh.makeGeometryUnique().geometry!);
    const isRight = (): boolean =>
        value && mesh.geometry ? isSameShape(shapeOf(mesh.geometry), value.shape) : !value && !mesh.geometry;
    if (value && mesh.geometry && !isSameData(readWhole(mesh, context)!.kinds, value.kinds) && value.kinds.length > 0) {
        makeOwn();
        const kinds = [...value.kinds].sort(([a], [b]) => rankOf(a) - rankOf(b));
        kinds.forEach(([kind, size, isUpdatable, data]) => writeAttribute(mesh, kind, { size, isUpdatable, data }));
    }
    // Constructors often give a rock or a crack a random size.
    if (value?.isReplaced && mesh.geometry && !isRight() && isSameForm(shapeOf(mesh.geometry), value.shape)) {
        makeOwn();
        stretchedTo(mesh, value.shape).forEach(([kind, data]) => mesh.setVerticesData(kind, data));
    }
    if (!isRight()) {
        reportLoss(
            context,
            "had other vertices than its create gives it. Make the mesh updatable, or shape it by its args.",
        );
    }
}

/** The positions say how many vertices there are, and the indices refer to those. */
function rankOf(kind: string): number {
    return kind === "position" ? 0 : kind === Indices ? 2 : 1;
}

function toVertices(isReplaced: boolean, attributes: Kind[], context: IAspectContext): Vertices {
    const value: Vertices = { isReplaced, kinds: [] };
    for (const [kind, attribute] of attributes.sort(([a], [b]) => (a < b ? -1 : 1))) {
        if (attribute) {
            const { size, isUpdatable, data } = attribute;
            const Type = kind === Indices ? Uint32Array : Float32Array;
            value.kinds.push([kind, size, isUpdatable, data && (data instanceof Type ? data : new Type(data))]);
        } else {
            reportLoss(context, `has edited ${kind} data that only the GPU holds. Use updateVerticesData to save it.`);
        }
    }
    return value;
}

function write(mesh: Mesh, value: Vertices | null, built: GeometryEdits | undefined, context: IAspectContext): void {
    const wanted = new Map<string, Attribute | undefined>();
    if (value?.isReplaced) {
        mesh.makeGeometryUnique();
        for (const kind of mesh.geometry ? kindsOf(mesh.geometry) : []) {
            wanted.set(kind, { size: 0, isUpdatable: false, data: null });
        }
    } else {
        if (!built || built.geometry.isDisposed()) {
            return reportLoss(context, "keeps the geometry that play gave it, since the one that it had is gone.");
        }
        built.geometry.applyToMesh(mesh);
        built.edited?.forEach((_, kind) => wanted.set(kind, built.originals!.get(kind)));
    }
    value?.kinds.forEach(([kind, size, isUpdatable, data]) => wanted.set(kind, { size, isUpdatable, data }));

    for (const [kind, attribute] of [...wanted].sort(([a], [b]) => rankOf(a) - rankOf(b))) {
        if (!attribute) {
            const advice = "Before each edit, get the array from the mesh's getVerticesData, or edit a copy.";
            reportLoss(
                context,
                `keeps its edited ${kind} data, since what it was built with is overwritten. ${advice}`,
            );
            continue;
        }
        writeAttribute(mesh, kind, attribute);
        if (built?.edited && !value?.isReplaced && !value?.kinds.some(([saved]) => saved === kind)) {
            built.edited.delete(kind);
            built.edited = built.edited.size > 0 ? built.edited : undefined;
        }
    }
    if (wanted.has("position")) {
        (mesh as GroundMesh).updateCoordinateHeights?.();
    }
}

/** Fills the array that is there if it fits, since the game may hold it for its next edit. */
function writeAttribute(mesh: Mesh, kind: string, { size, isUpdatable, data }: Attribute): void {
    if (kind === Indices) {
        const isAsLong = data?.length === mesh.getTotalIndices();
        return void mesh.setIndices((data?.slice() ?? []) as IndicesArray, null, false, isAsLong);
    }
    if (!data) {
        return mesh.removeVerticesData(kind);
    }
    const present = mesh.geometry?.getVertexBuffer(kind)?.getSize() === size ? mesh.getVerticesData(kind) : null;
    const array: FloatArray = present?.length === data.length ? present : new Float32Array(data.length);
    for (let at = 0; at < data.length; at++) {
        array[at] = data[at];
    }
    if (array === present && mesh.isVertexBufferUpdatable(kind)) {
        mesh.updateVerticesData(kind, array, true);
    } else {
        mesh.setVerticesData(kind, array, isUpdatable, size);
    }
}
