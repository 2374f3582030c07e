// One person at this machine: their pawn, camera, coins and save menu.
import { TargetCamera } from "@babylonjs/core/Cameras/targetCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import type { Continuity, Player } from "babylon-continuity";
import { SlotScreen } from "babylon-continuity/gui";
import { createHero, HeroColors, type IHero } from "../game/hero.js";
import { islandPlaceAt } from "../game/island.js";
import { steppeCellAt } from "../game/steppe.js";
import { beside } from "../game/streaming.js";
import { templeCellAt } from "../game/temple.js";
import { type IVisit, SeaBed, things, TouchReach, UseReach } from "../game/things.js";
import { say } from "./dialogs.js";
import { createHud } from "./hud.js";
import type { IIntent } from "./input.js";
import { settings } from "./switches.js";

export class LocalPlayer {
    public readonly player: Player;
    public readonly camera: TargetCamera;
    public readonly hero: IHero;
    public readonly menu: SlotScreen;
    public readonly purse = { coins: 0 };
    private readonly _visit: IVisit;
    private readonly _hud: ReturnType<typeof createHud>;
    private _prompt: string | undefined;

    /** `_index` is the player's part of the screen, and `seat` picks the colour. */
    public constructor(
        private readonly _game: Continuity,
        id: string,
        private readonly _index: number,
        seat: number,
        finish: () => void,
    ) {
        this.hero = createHero(_game.scene, id, seat);
        this.camera = new TargetCamera(`camera ${id}`, Vector3.Zero(), _game.scene);
        this.camera.rotation.x = 0.42;
        this.camera.fov = 0.95;
        this.camera.maxZ = 200;
        // This line saves the player's place, speed, pawn and coins.
        this.player = _game.players.add({ id, pawn: this.hero.node, camera: this.camera, state: this.purse });
        // And this one is the whole save menu, in this player's part of the screen.
        this.menu = new SlotScreen(_game, { player: this.player });
        this._hud = createHud(_index, HeroColors[seat % HeroColors.length]);
        this._visit = { game: _game, player: this.player, purse: this.purse, say, finish };
    }

    private get _pawn(): TransformNode {
        return (this.player.pawn as TransformNode | null) ?? this.hero.node;
    }

    /** The name of where the player is. */
    public get place(): string {
        const { map } = this._game.world;
        const placeAt = map === "temple" ? templeCellAt : map === "steppe" ? steppeCellAt : islandPlaceAt;
        return placeAt(this._pawn.getAbsolutePosition());
    }

    /** Plays one frame. `inPlay` are the things of the world that are loaded and not destroyed. */
    public update(seconds: number, intent: IIntent, inPlay: readonly TransformNode[]): void {
        const { player, hero } = this;
        // True while the player is held, and while a menu has locked the input.
        const isFree = !player.isMoveInputIgnored;
        const direction = isFree ? intent.direction : Vector3.Zero();
        const ball = this._pawn.physicsBody;
        if (ball) {
            const push = direction.scale(11).subtract(ball.getLinearVelocity().multiplyByFloats(1, 0, 1));
            ball.applyImpulse(push.scale(60 * seconds), this._pawn.getAbsolutePosition());
        } else if (isFree || !settings.server) {
            // A held pawn stays put whatever is called here. Only on a client is stopping left to the game.
            hero.walk(seconds, direction, isFree && intent.jump);
        }
        this._prompt = undefined;
        // A server hands out the coins itself, and shares no other thing.
        if (isFree && !settings.server) {
            this._meetThings(intent, inPlay);
        }
        this._keepOnLand();
    }

    /** Moves the camera and writes the display. `isCovered` says that a screen is over the whole game. */
    public show(isCovered: boolean): void {
        const { x, y, z } = this._pawn.computeWorldMatrix(true).getTranslation();
        this.camera.position.set(x, Math.max(y, -3) + 6.5, z - 10.5);
        const cycle = this._game.saves.newGamePlusCycle;
        const place = this.place + (cycle > 0 ? ` · New Game+ ${cycle}` : "");
        isCovered ||= this.menu.isOpen;
        this._hud.show({ ...this.purse, place, prompt: this._prompt, isCovered, isHeld: this.player.isHeld });
    }

    public dispose(): void {
        // The library keeps a removed player's values for the day that they come back.
        this._game.players.remove(this.player.id);
        [this.hero.node, this.camera, this._hud].forEach((part) => part.dispose());
    }

    private _meetThings(intent: IIntent, inPlay: readonly TransformNode[]): void {
        const position = this._pawn.getAbsolutePosition();
        const distanceTo = (node: TransformNode) => Vector3.Distance(node.getAbsolutePosition(), position);
        const inReach = inPlay.filter((node) => node.isEnabled() && distanceTo(node) < UseReach);
        inReach.sort((a, b) => distanceTo(a) - distanceTo(b));
        inReach
            .filter((node) => distanceTo(node) < TouchReach)
            .forEach((node) => things.get(node)?.touch?.(this._visit));

        const isRolling = this._pawn !== this.hero.node;
        const usable = inReach.map((node) => things.get(node)).find((thing) => thing?.prompt?.(this._visit));
        this._prompt = isRolling ? "Get out" : usable?.prompt?.(this._visit);
        if (intent.use && isRolling) {
            this._standAt(position.add(new Vector3(0, 0.3, -1.6)));
        } else if (intent.use) {
            usable?.use?.(this._visit);
        }
    }

    private _keepOnLand(): void {
        if (this._pawn.getAbsolutePosition().y < SeaBed) {
            say(
                settings.holds
                    ? "Splash! Back to the start."
                    : "You fell. With holds off, nobody waits for the ground.",
            );
            this._standAt(beside([0, 1, 0], this._index));
        }
    }

    private _standAt(position: Vector3): void {
        // Assigning a pawn possesses it. A teleport holds the player until the ground there has loaded.
        this.player.pawn = this.hero.node;
        this.player.teleport(position);
    }
}
