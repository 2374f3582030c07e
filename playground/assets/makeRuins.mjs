// Writes ruins.glb, the island's one modelled cell: node playground/assets/makeRuins.mjs
import { Document, NodeIO } from "@gltf-transform/core";
import { fileURLToPath } from "node:url";

const document = new Document();
const buffer = document.createBuffer();
const scene = document.createScene("ruins");

/** The triangles of an upright prism that stands on `[x, y, z]`, with flat sides. */
function prism([x, y, z], radius, height, sides, color) {
    const corner = (index, up) => {
        const angle = ((index + 0.5) / sides) * 2 * Math.PI;
        return [x + radius * Math.sin(angle), y + up * height, z + radius * Math.cos(angle)];
    };
    return Array.from({ length: sides }, (_, index) => {
        const [a, b, c, d] = [corner(index, 0), corner(index + 1, 0), corner(index + 1, 1), corner(index, 1)];
        const angle = ((index + 1) / sides) * 2 * Math.PI;
        const outward = [Math.sin(angle), 0, Math.cos(angle)];
        return [
            { points: [a, b, c], normal: outward, color },
            { points: [a, c, d], normal: outward, color },
            { points: [d, c, [x, y + height, z]], normal: [0, 1, 0], color },
            { points: [b, a, [x, y, z]], normal: [0, -1, 0], color },
        ];
    }).flat();
}

const block = (at, width, height, color) => prism(at, width / Math.SQRT2, height, 4, color);

function addNode(name, triangles) {
    const primitive = document.createPrimitive();
    const attributes = {
        POSITION: ({ points }) => points.flat(),
        NORMAL: ({ normal }) => [...normal, ...normal, ...normal],
        COLOR_0: ({ color }) => [...color, ...color, ...color],
    };
    for (const [semantic, read] of Object.entries(attributes)) {
        const values = new Float32Array(triangles.flatMap(read));
        primitive.setAttribute(semantic, document.createAccessor().setType("VEC3").setArray(values).setBuffer(buffer));
    }
    // Havok makes an empty shape of a mesh that has no indices.
    const indices = Uint16Array.from({ length: triangles.length * 3 }, (_, index) => index);
    primitive.setIndices(document.createAccessor().setArray(indices).setBuffer(buffer));
    const node = document.createNode(name).setMesh(document.createMesh(name).addPrimitive(primitive));
    scene.addChild(node);
    return node;
}

const [moss, sand, stone, darkStone] = [
    [0.45, 0.72, 0.42],
    [0.95, 0.85, 0.6],
    [0.88, 0.85, 0.78],
    [0.74, 0.71, 0.66],
];

addNode("solid ground", [
    ...block([0, -2, 0], 24, 2, moss),
    ...prism([0, -2.15, 0], 19, 2, 11, sand),
    ...prism([0, 0, 1], 8.5, 0.04, 12, darkStone),
]);

const columns = [4.5, 2, 4.5, 3, 1.2, 4.5].flatMap((height, index) => {
    const [x, z] = [index % 2 === 0 ? -6 : 6, -5 + Math.floor(index / 2) * 5];
    const capital = height > 4 ? block([x, height, z], 1.7, 0.4, stone) : [];
    return [...block([x, 0, z], 1.8, 0.5, stone), ...prism([x, 0, z], 0.65, height, 8, stone), ...capital];
});
addNode("solid columns", columns);

const posts = [-2.4, 2.4].flatMap((x) => block([x, 0, 8], 1.2, 4.4, stone));
const lintel = [-2.4, -1.2, 0, 1.2, 2.4].flatMap((x) => block([x, 4.4, 8], 1.2, 1, x === 0 ? darkStone : stone));
addNode("solid arch", [...posts, ...lintel]);

// The game finds these by name and makes them coins, and the way to the second map.
[-3, 3].forEach((x, column) =>
    [-4, 0].forEach((z, row) =>
        addNode(`coin ${column * 2 + row + 1}`, prism([0, -0.06, 0], 0.42, 0.12, 12, [1, 1, 1]))
            .setTranslation([x, 1, z])
            .setRotation([Math.SQRT1_2, 0, 0, Math.SQRT1_2]),
    ),
);
addNode("gate", block([0, -2.2, 0], 3.6, 4.4, [1, 1, 1]))
    .setTranslation([0, 2.2, 8])
    .setScale([1, 1, 0.05]);

await new NodeIO().write(fileURLToPath(new URL("ruins.glb", import.meta.url)), document);
