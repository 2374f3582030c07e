import { ArcRotateCamera, Color4, Engine, HavokPlugin, Scene, Vector3 } from "@babylonjs/core";
import HavokPhysics from "@babylonjs/havok";
import { Ghost } from "./ghost";
import { Hero } from "./hero";
import { Keyboard } from "./keyboard";
import { Level } from "./level";
import { Hud, TitleScreen } from "./screens";

const engine = new Engine(document.querySelector("canvas"), true);
const scene = new Scene(engine);
scene.clearColor = new Color4(0.56, 0.76, 0.92);
scene.enablePhysics(new Vector3(0, -9.81, 0), new HavokPlugin(true, await HavokPhysics()));

const level = await Level.load(scene);
const hero = new Hero(scene);
const ghosts: Ghost[] = [];
const camera = new ArcRotateCamera("camera", -1.35, 1.15, 11, Vector3.Zero(), scene);
camera.lockedTarget = hero.mesh;

const keyboard = new Keyboard();
const hud = new Hud();
const title = new TitleScreen();
title.addButton("New game", () => title.hide());

scene.onBeforeRenderObservable.add(() => {
    const direction = title.isOpen ? Vector3.Zero() : keyboard.direction;
    hero.roll(direction);
    if (direction.length() > 0) {
        ghosts.forEach((ghost) => ghost.follow(hero.mesh.position));
    }
    if (level.takeCoinAt(hero.mesh.position)) {
        hero.collect();
        ghosts.push(new Ghost(scene));
    }
    hud.showScore(hero.score);
});
engine.runRenderLoop(() => scene.render());
addEventListener("resize", () => engine.resize());
