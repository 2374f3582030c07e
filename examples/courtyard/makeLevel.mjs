// Writes public/level.glb. In a clone of the repository: node examples/courtyard/makeLevel.mjs
import { CreateBoxVertexData, CreateCylinderVertexData, Matrix } from "@babylonjs/core";
import { Document, NodeIO } from "@gltf-transform/core";
import { fileURLToPath } from "node:url";

const document = new Document();
const buffer = document.createBuffer();
const scene = document.createScene("Courtyard");
const accessor = (type, array) => document.createAccessor().setType(type).setArray(array).setBuffer(buffer);
const paint = (name, color) =>
    document
        .createMaterial(name)
        .setBaseColorFactor([...color, 1])
        .setMetallicFactor(0);

function add(name, { positions, normals, indices }, material, at, parent = scene) {
    // glTF winds its triangles the other way round.
    const primitive = document
        .createPrimitive()
        .setMaterial(material)
        .setAttribute("POSITION", accessor("VEC3", Float32Array.from(positions)))
        .setAttribute("NORMAL", accessor("VEC3", Float32Array.from(normals)))
        .setIndices(accessor("SCALAR", Uint16Array.from(indices).reverse()));
    const node = document
        .createNode(name)
        .setTranslation(at)
        .setMesh(document.createMesh(name).addPrimitive(primitive));
    parent.addChild(node);
    return node;
}

function animate(name, node, path, seconds, values) {
    const sampler = document
        .createAnimationSampler()
        .setInput(
            accessor(
                "SCALAR",
                Float32Array.from(values, (_, index) => (seconds * index) / (values.length - 1)),
            ),
        )
        .setOutput(accessor(`VEC${values[0].length}`, Float32Array.from(values.flat())));
    const channel = document.createAnimationChannel().setTargetNode(node).setTargetPath(path).setSampler(sampler);
    document.createAnimation(name).addSampler(sampler).addChannel(channel);
}

const box = (width, height, depth) => CreateBoxVertexData({ width, height, depth });
const [stone, wood, gold] = [
    paint("Stone", [0.55, 0.5, 0.45]),
    paint("Wood", [0.4, 0.2, 0.07]),
    paint("Gold", [1, 0.7, 0.05]),
];

add("Ground", box(18, 1, 24), paint("Grass", [0.17, 0.4, 0.13]), [0, -0.5, 2]);
[
    [box(7.5, 2, 1), [-5.25, 1, 7]],
    [box(7.5, 2, 1), [5.25, 1, 7]],
    [box(1, 1, 24), [-9.5, 0.5, 2]],
    [box(1, 1, 24), [9.5, 0.5, 2]],
    [box(20, 1, 1), [0, 0.5, 14.5]],
    [box(20, 1, 1), [0, 0.5, -10.5]],
].forEach(([shape, at], index) => add(`Wall${index + 1}`, shape, stone, at));
[
    [0.6, 0.5, -1],
    [-3.5, 0.5, 3],
    [-3.3, 1.5, 3],
].forEach((at, index) => add(`Crate${index + 1}`, box(1, 1, 1), wood, at));
const coin = CreateCylinderVertexData({ height: 0.12, diameter: 0.7, tessellation: 16 }).transform(
    Matrix.RotationX(Math.PI / 2),
);
[
    [0, -3],
    [0, 0.5],
    [0, 3.5],
    [-2, 10],
    [1, 12],
].forEach(([x, z], index) => add(`Coin${index + 1}`, coin, gold, [x, 0.6, z]));
add("Lamp", box(0.6, 0.6, 0.6), paint("Lamp", [0.05, 0.05, 0.05]).setEmissiveFactor([0.9, 0.05, 0.05]), [-2, 2.3, 7]);

add("Tower", box(1.4, 3, 1.4), stone, [5, 1.5, 5]);
const cloth = paint("Cloth", [0.9, 0.88, 0.8]);
const sails = add("Sails", box(3.4, 0.4, 0.1), cloth, [5, 2.4, 4.2]);
add("CrossSails", box(0.4, 3.4, 0.08), cloth, [0, 0, 0], sails);
const gate = add("Gate", box(3, 2, 0.3), wood, [0, 1, 7]);

// Babylon plays a file's first animation in a loop.
const turns = [0, 1, 2, 3, 4].map((quarter) => [
    0,
    0,
    Math.sin((quarter * Math.PI) / 4),
    Math.cos((quarter * Math.PI) / 4),
]);
animate("Turn", sails, "rotation", 8, turns);
animate("OpenGate", gate, "translation", 1.5, [
    [0, 1, 7],
    [0, -1.05, 7],
]);

await new NodeIO().write(fileURLToPath(new URL("public/level.glb", import.meta.url)), document);
