// 1,000 instances that play made, each with a mesh and a material: a save's stall beside the same data by hand.
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { Continuity, MemoryStore, SaveAll } from "babylon-continuity";
import { median, report, stallOf, time } from "./figures.js";

const scene = new Scene(new NullEngine());

class Enemy {
    public readonly mesh = Object.assign(CreateBox("enemy", {}, scene), {
        material: new StandardMaterial("skin", scene),
    });
    public health = 100;
    public speed = Math.random();
    public constructor(public readonly kind: string) {}
}

const enemies: Enemy[] = [];
const types = { Enemy: { type: Enemy, args: ({ kind }: Enemy) => kind, create: (kind: string) => new Enemy(kind) } };
const game = new Continuity(scene, { gameId: "bench", store: new MemoryStore(), thumbnails: { kinds: [] }, types });
SaveAll(scene, { state: { enemies } });
await game.continueAsync();
enemies.push(...Array.from({ length: 1000 }, (_, index) => new Enemy(index % 2 ? "orc" : "bat")));

function byHand(): string {
    return JSON.stringify(
        enemies.map(({ kind, health, speed, mesh }) => ({
            kind,
            health,
            speed,
            name: mesh.name,
            transform: [mesh.position, mesh.rotation, mesh.scaling].map((each) => each.asArray()),
            flags: [mesh.isEnabled(false), mesh.isVisible, mesh.visibility, mesh.isPickable, mesh.checkCollisions],
            alpha: mesh.material.alpha,
            colors: (["diffuseColor", "emissiveColor", "specularColor", "ambientColor"] as const).map((key) =>
                mesh.material[key].asArray(),
            ),
        })),
    );
}

const rounds = [];
for (let round = 0; round < 16; round++) {
    for (const enemy of enemies) {
        enemy.mesh.position.set(Math.random(), 0, Math.random());
        enemy.health -= 1;
    }
    await new Promise((resolve) => setTimeout(resolve, round ? 50 : 500));
    rounds.push({ save: await stallOf(() => game.saves.saveAsync("a")), baseline: time(byHand) });
}
for (const [name, some] of [["first", rounds.slice(0, 1)] as const, ["later", rounds.slice(1)] as const]) {
    const [save, baseline] = [median(some.map((each) => each.save)), median(some.map((each) => each.baseline))];
    report(
        `Held meshes, ${name} save's stall to JSON`,
        save / baseline,
        {},
        `${save.toFixed(1)} ms, ${baseline.toFixed(1)} ms`,
    );
}
game.dispose();
