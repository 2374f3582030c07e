// What a player can touch or use. A `SaveBehavior` is all that each needs to be saved.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PhysicsShapeType } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { type Continuity, type Player, SaveBehavior } from "babylon-continuity";
import { box, orb, paint, type Parent, prism, solid, type Triple } from "./shapes.js";

/** A player's meeting with a thing. */
export interface IVisit {
    game: Continuity;
    player: Player;
    purse: { coins: number };
    /** Shows a message. */
    say(text: string): void;
    /** Shows the ending. */
    finish(): void;
}

export interface IThing {
    /** On the example server, coins are all that is in play. */
    isCoin?: boolean;
    /** What "use" would do now; nothing when it would do nothing. */
    prompt?(visit: IVisit): string | undefined;
    use?(visit: IVisit): void;
    touch?(visit: IVisit): void;
    /** Runs every frame. Looks that follow from saved state are set here, so a load needs no code of its own. */
    update?(seconds: number, clockSeconds: number): void;
}

/** What each node does in the game. */
export const things = new WeakMap<TransformNode, IThing>();

/** Gives a game a saved clock. The result runs one frame of the things that are in play, and returns their nodes. */
export function startThings(game: Continuity): (seconds: number) => TransformNode[] {
    const clock = { seconds: 0 };
    game.saves.register({ id: "clock", state: clock });
    return (seconds) => {
        clock.seconds += seconds;
        const inPlay = game.scene.meshes.filter((mesh) => things.has(mesh) && mesh.isEnabled());
        inPlay.forEach((mesh) => things.get(mesh)?.update?.(seconds, clock.seconds));
        return inPlay;
    };
}

/** How near a thing has to be, in metres. */
export const [TouchReach, UseReach] = [1.5, 2.6];

/** Whatever sinks below this height is lost. */
export const SeaBed = -12;

export function makeCoin(coin: TransformNode & Pick<Mesh, "material">): void {
    coin.material = paint(coin.getScene(), "#ffc629", 0.45);
    // Its turn follows from the clock, so a coin that nobody has taken adds nothing to a save.
    const saved = new SaveBehavior({ transform: false });
    coin.addBehavior(saved);
    let turnedUntil = 0;
    things.set(coin, {
        isCoin: true,
        update: (_seconds, clockSeconds) => {
            coin.rotate(Vector3.RightHandedBackwardReadOnly, (clockSeconds - turnedUntil) * 2.5);
            turnedUntil = clockSeconds;
        },
        touch: ({ purse }) => {
            purse.coins++;
            // Unlike dispose(), a load can undo this without reopening the map.
            saved.destroy();
        },
    });
}

export function addCoin(parent: Parent, name: string, [x, z]: readonly number[]): Mesh {
    const coin = prism(parent, name, { at: [x, 1, z], radius: 0.42, height: 0.12, sides: 12, color: "#ffc629" });
    coin.rotation.x = Math.PI / 2;
    makeCoin(coin);
    return coin;
}

function sinks(node: TransformNode): () => void {
    return () => {
        if (node.getAbsolutePosition().y < SeaBed * 2) {
            SaveBehavior.Get(node)?.destroy();
        }
    };
}

/** A crate to push. Its place, turn and speed are saved. */
export function addCrate(parent: Parent, name: string, [x, z]: readonly number[]): void {
    const crate = box(parent, name, { at: [x, 0.7, z], size: [1.4, 1.4, 1.4], color: "#d29a56" });
    solid(crate, 15, PhysicsShapeType.BOX);
    for (const y of [-0.5, 0.5]) {
        box(crate, "band", { at: [0, y, 0], size: [1.46, 0.2, 1.46], color: "#8a5a2b" });
    }
    crate.addBehavior(new SaveBehavior());
    things.set(crate, { update: sinks(crate) });
}

function chestShape(parent: Parent, name: string, [x, z]: readonly number[], color: string): [Mesh, Mesh] {
    const chest = solid(box(parent, name, { at: [x, 0.4, z], size: [1.6, 0.8, 1], color }));
    const lid = box(chest, "lid", { at: [0, 0.55, 0], size: [1.7, 0.3, 1.1], color });
    lid.setPivotPoint(new Vector3(0, -0.15, 0.55));
    box(lid, "clasp", { at: [0, -0.05, 0], size: [0.3, 0.45, 1.2], color: "#ffc629", glow: 0.3 });
    return [chest, lid];
}

/** A chest that spills three coins, once. */
export function addChest(parent: Parent, name: string, at: readonly number[]): void {
    const [chest, lid] = chestShape(parent, name, at, "#a8432f");
    const state = { isOpen: false };
    chest.addBehavior(new SaveBehavior({ state }));
    things.set(chest, {
        update: () => (lid.rotation.x = state.isOpen ? 1.7 : 0),
        prompt: () => (state.isOpen ? undefined : "Open the chest"),
        use: ({ game }) => {
            state.isOpen = true;
            for (const x of [-2.2, 0, 2.2]) {
                // What is spawned is made again by a load, from the prefab of that name.
                game.world.spawn("coin", { position: chest.getAbsolutePosition().add(new Vector3(x, 0.6, 2)) });
            }
        },
    });
}

/** A chest to leave coins in. The island puts a keep area around it. */
export function addStash(parent: Parent, at: readonly number[]): void {
    const [stash] = chestShape(parent, "stash", at, "#3f63d8");
    const gold = prism(stash, "gold", { at: [1.6, -0.1, 0], radius: 0.7, top: 0, height: 0.7, color: "#ffc629" });
    const state = { coins: 0 };
    stash.addBehavior(new SaveBehavior({ state }));
    things.set(stash, {
        update: () => (gold.isVisible = state.coins > 0),
        prompt: ({ purse }) =>
            purse.coins > 0
                ? `Stash your coins (${state.coins} inside)`
                : `Take from the stash (${state.coins} inside)`,
        use: ({ purse, say }) => {
            [state.coins, purse.coins] = purse.coins > 0 ? [state.coins + purse.coins, 0] : [0, state.coins];
            say(`Coins in the stash: ${state.coins}. New Game+ keeps them.`);
        },
    });
}

/** A flag that saves a checkpoint when it is first reached. */
export function addCheckpoint(parent: Parent, [x, z]: readonly number[]): void {
    const pole = prism(parent, "checkpoint", { at: [x, 1.6, z], radius: 0.08, height: 3.2, color: "#f4f1e8" });
    prism(pole, "ring", { at: [0, -1.57, 0], radius: 1.6, height: 0.06, sides: 16, color: "#f4f1e8" });
    const flag = box(pole, "flag", { at: [0.65, 0, 0], size: [1.2, 0.75, 0.06], color: "#ff4f6d", glow: 0.3 });
    const state = { isRaised: false };
    pole.addBehavior(new SaveBehavior({ state }));
    things.set(pole, {
        update: () => (flag.position.y = state.isRaised ? 1.15 : -0.7),
        touch: ({ game }) => {
            if (!state.isRaised && game.world.isReady) {
                state.isRaised = true;
                void game.saves.checkpointAsync();
            }
        },
    });
}

/** The way to another map. The players arrive at `entry`, and the map is built from `args`. */
export function makeGate(gate: Mesh, prompt: string, map: string, entry: Triple, args?: unknown): void {
    gate.material = paint(gate.getScene(), "#b07cff", 0.8);
    things.set(gate, {
        prompt: () => prompt,
        use: async ({ game, say }) => {
            // A ball belongs to its map, and would be left behind with its player in it.
            if ([...game.players].some(({ pawn }) => pawn?.name === "ball")) {
                return say("Everyone has to get out of their ball first.");
            }
            const result = await game.world.travelAsync(map, { entry, args });
            if (!result.ok) {
                say(result.message);
            }
        },
    });
}

/** The prefab of a rolling body that a player can possess. */
export function createBall(scene: Scene): Mesh {
    const ball = orb(scene, "ball", { at: [0, 0, 0], radius: 0.8, detail: 2, color: "#f4f1e8" });
    solid(ball, 30, PhysicsShapeType.SPHERE).physicsBody!.setAngularDamping(1.5);
    prism(ball, "stripe", { at: [0, 0, 0], radius: 0.82, height: 0.4, sides: 14, color: "#ff4f6d" });
    ball.addBehavior(new SaveBehavior());
    const isTaken = (game: Continuity) => [...game.players].some(({ pawn }) => pawn === ball);
    things.set(ball, {
        update: sinks(ball),
        prompt: ({ game }) => (isTaken(game) ? undefined : "Roll this ball"),
        use: ({ player }) => (player.pawn = ball),
    });
    return ball;
}

/** Hands out balls. */
export function addBallStand(parent: Parent, [x, z]: readonly number[]): void {
    const stand = solid(prism(parent, "ball stand", { at: [x, 0.4, z], radius: 0.7, height: 0.8, color: "#8d93a1" }));
    orb(stand, "sample", { at: [0, 0.85, 0], radius: 0.5, detail: 2, color: "#ff4f6d" });
    things.set(stand, {
        prompt: () => "Roll a ball",
        use: ({ game, player }) => {
            player.pawn = game.world.spawn("ball", { position: stand.getAbsolutePosition().add(new Vector3(0, 1, 2)) });
        },
    });
}
