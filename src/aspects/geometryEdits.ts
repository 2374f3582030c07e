// Notices edits of a geometry. Nothing is compared, and data that is not updatable is copied only once the game asks a
// mesh for its vertices, or sets some.
import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { FloatArray, IndicesArray, Nullable } from "@babylonjs/core/types.js";
import { tagOf } from "../values/kinds.js";

/** Stands for the indices among the kinds of vertex data. */
export const Indices = "indices";

/** One kind of a geometry's data, which shares memory with it. `data` is null when it has none. */
export type Attribute = { size: number; isUpdatable: boolean; data: Nullable<FloatArray | IndicesArray> };

/** What has happened to a geometry since it was built. */
export class GeometryEdits {
    /** Copies of what it was built with. Undefined for a kind that the game changed before a copy could be made. */
    public originals: Map<string, Attribute | undefined> | undefined;
    /** The kinds that differ from those. They are kept here since a disposed geometry drops them. */
    public edited: Map<string, Attribute | undefined> | undefined;

    /** Until the next edit: what `shapeOf` gave. */
    public shape: readonly number[] | undefined;

    /** Until the next edit: what a mesh that an instance holds has saved of it, if that has no vertex data. */
    public unedited: { readonly isReplaced: boolean } | undefined;

    public constructor(public readonly geometry: Geometry) {}

    public noteEdit(kind: string): void {
        this.shape = this.unedited = undefined;
        (this.edited ??= new Map()).set(kind, attributeOf(this.geometry, kind));
    }

    /** Copies a kind as it was built. `next` is data that is about to be set, which may be the very array, changed. */
    public keepOriginal(kind: string, next?: unknown): void {
        if (!this.originals?.has(kind)) {
            const present = attributeOf(this.geometry, kind);
            const isChanged = !!next && !!present?.data && memoryOf(next) === memoryOf(present.data);
            const copy = present && !isChanged ? { ...present, data: present.data && present.data.slice() } : undefined;
            (this.originals ??= new Map()).set(kind, copy);
        }
    }
}

const watchedBuffers = new WeakSet<VertexBuffer>();
const byGeometry = new WeakMap<Geometry, GeometryEdits>();

/** Watches a mesh's geometry, and takes it as built, unless other meshes have it too. */
export function watchGeometry(mesh: Mesh, geometry: Geometry): GeometryEdits {
    const known = byGeometry.get(geometry);
    if (known && geometry.meshes.length === 1) {
        known.originals = known.edited = undefined;
    }
    mesh.getVerticesData = getVerticesData;
    return watchEdits(geometry);
}

/** Undefined for a geometry that nothing watches. */
export function editsOf(geometry: Geometry): GeometryEdits | undefined {
    return byGeometry.get(geometry);
}

/** Watches a geometry from now on, if nothing does yet. */
export function watchEdits(geometry: Geometry): GeometryEdits {
    const edits = byGeometry.get(geometry) ?? new GeometryEdits(geometry);
    if (!byGeometry.has(geometry)) {
        byGeometry.set(geometry, edits);
        // Assigned by name, and the same functions for all, so that the objects keep one fast layout.
        geometry.updateVerticesData = updateVerticesData;
        geometry.updateVerticesDataDirectly = updateVerticesDataDirectly;
        geometry.setVerticesBuffer = setVerticesBuffer;
        geometry.removeVerticesData = removeVerticesData;
        geometry.setIndices = setIndices;
        geometry.updateIndices = updateIndices;
    }
    if (!edits.originals) {
        Object.values(geometry.getVertexBuffers() ?? {}).forEach((buffer) => watchBuffer(edits, buffer));
    }
    return edits;
}

/** A game may change the array of an updatable buffer at any time, and then update the buffer itself. */
function watchBuffer(edits: GeometryEdits, buffer: VertexBuffer): void {
    if (!buffer.isUpdatable() || buffer.getIsInstanced()) {
        return;
    }
    const [kind, inner] = [buffer.getKind(), buffer.getWrapperBuffer()];
    edits.keepOriginal(kind);
    if (watchedBuffers.has(buffer)) {
        return;
    }
    watchedBuffers.add(buffer);
    // Every update ends in one of these two. Interleaved kinds share the inner buffer, and each wraps them once more.
    for (const method of ["create", "updateDirectly"] as const) {
        const original = inner[method] as (...args: unknown[]) => void;
        inner[method] = (...args: unknown[]): void => {
            original.apply(inner, args);
            if (args[0] && edits.geometry.getVertexBuffer(kind) === buffer) {
                edits.noteEdit(kind);
            }
        };
    }
}

/** Undefined when only the GPU has the data. */
export function attributeOf(geometry: Geometry, kind: string): Attribute | undefined {
    if (kind === Indices) {
        return { size: 1, isUpdatable: false, data: geometry.getIndices() };
    }
    const buffer = geometry.getVertexBuffer(kind);
    const bytes = buffer?.getData();
    if (!buffer || !bytes) {
        return buffer ? undefined : { size: 0, isUpdatable: false, data: null };
    }
    // While a geometry is being replaced kind by kind, its count of vertices is not that of every kind.
    const size = buffer.getSize();
    const isPacked = (Array.isArray(bytes) || tagOf(bytes) === "Float32Array") && buffer.byteStride === size * 4;
    const data = isPacked && buffer.byteOffset === 0 ? (bytes as FloatArray) : geometry.getVerticesData(kind);
    return { size, isUpdatable: buffer.isUpdatable(), data };
}

function memoryOf(data: unknown): unknown {
    return ArrayBuffer.isView(data) ? data.buffer : data;
}

/** The usual edit changes the array that this returns, and only then tells Babylon. */
function getVerticesData(this: Mesh, ...args: Parameters<Mesh["getVerticesData"]>): Nullable<FloatArray> {
    const [kind, , isCopy] = args;
    if (!isCopy && this.geometry) {
        byGeometry.get(this.geometry)?.keepOriginal(kind);
    }
    return Object.getPrototypeOf(this).getVerticesData.apply(this, args);
}

function edit(geometry: Geometry, method: keyof Geometry, args: unknown[], kind: string, next?: unknown): void {
    const edits = byGeometry.get(geometry)!;
    edits.keepOriginal(kind, next);
    Object.getPrototypeOf(geometry)[method].apply(geometry, args);
    edits.noteEdit(kind);
}

function updateVerticesData(this: Geometry, ...args: Parameters<Geometry["updateVerticesData"]>): void {
    edit(this, "updateVerticesData", args, args[0], args[1]);
}

function updateVerticesDataDirectly(this: Geometry, ...args: Parameters<Geometry["updateVerticesDataDirectly"]>): void {
    edit(this, "updateVerticesDataDirectly", args, args[0], args[1]);
}

function setVerticesBuffer(this: Geometry, ...args: Parameters<Geometry["setVerticesBuffer"]>): void {
    const [buffer] = args;
    // Instances keep their matrices and other attributes in the same list.
    if (buffer.getIsInstanced()) {
        return Object.getPrototypeOf(this).setVerticesBuffer.apply(this, args);
    }
    edit(this, "setVerticesBuffer", args, buffer.getKind(), buffer.getData());
    watchBuffer(byGeometry.get(this)!, buffer);
}

function removeVerticesData(this: Geometry, kind: string): void {
    if (this.getVertexBuffer(kind)?.getIsInstanced() !== false) {
        return Object.getPrototypeOf(this).removeVerticesData.call(this, kind);
    }
    edit(this, "removeVerticesData", [kind], kind);
}

function setIndices(this: Geometry, ...args: Parameters<Geometry["setIndices"]>): void {
    edit(this, "setIndices", args, Indices, args[0]);
}

function updateIndices(this: Geometry, ...args: Parameters<Geometry["updateIndices"]>): void {
    edit(this, "updateIndices", args, Indices, args[0]);
}
