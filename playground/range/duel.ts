// The game itself. It knows nothing of the network: it asks for each tick's inputs, and may be asked to run ticks again.
import type { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { LivenessBehavior, RollbackLoop } from "babylon-continuity";
import type { Stage } from "./stage.js";

export const TickMs = 1000 / 30;
export const HistoryTicks = 150;

/** 0 is you, 1 the rival. */
export type Side = 0 | 1;

export interface IInput {
    move: number;
    fire: boolean;
    shield: boolean;
}

export class Duel {
    public readonly loop = new RollbackLoop({ step: (tick) => this._step(tick), historyTicks: HistoryTicks });
    public cannons = [0, 1].map(() => ({ x: 0, isShielded: false, hits: 0 }));

    public constructor(
        private readonly _stage: Stage,
        private readonly _inputOf: (side: Side, tick: number) => IInput,
        private readonly _onNewBullet: (bullet: Mesh, side: Side) => void,
    ) {
        // The cannons never die, so they are tracked but not registered.
        this.loop.track(this, {
            save: () => structuredClone(this.cannons),
            load: (saved) => (this.cannons = structuredClone(saved)),
        });
    }

    private _step(tick: number): void {
        for (const side of [0, 1] as const) {
            const input = this._inputOf(side, tick);
            const cannon = this.cannons[side];
            cannon.x = Math.max(-4, Math.min(4, cannon.x + input.move * 0.12));
            cannon.isShielded = input.shield;
            if (input.fire && !input.shield && tick % 7 === 0) {
                this._fire(side, tick);
            }
        }
        for (const bullet of this.loop.liveness.living() as Mesh[]) {
            this._fly(bullet, tick);
        }
    }

    private _fire(side: Side, tick: number): void {
        // A replay that fires this shot again gets the same mesh. One that does not leaves it hidden, then disposed.
        this.loop.liveness.predictSpawn(`side ${side} fires at ${tick}`, tick, {
            create: () => {
                const bullet = this._stage.createBullet(side);
                bullet.metadata = { side };
                bullet.addBehavior(new LivenessBehavior(this.loop.liveness));
                this.loop.track(bullet, {
                    save: () => bullet.position.clone(),
                    load: (saved) => bullet.position.copyFrom(saved),
                });
                this._onNewBullet(bullet, side);
                return bullet;
            },
            init: (bullet) => bullet.position.set(this.cannons[side].x, 0.9, side === 0 ? -7 : 7),
        });
    }

    private _fly(bullet: Mesh, tick: number): void {
        const side: Side = bullet.metadata.side;
        const target = this.cannons[1 - side];
        const direction = side === 0 ? 1 : -1;
        bullet.position.z += direction * 0.5;
        const reach = bullet.position.z * direction;
        const miss = Math.abs(bullet.position.x - target.x);

        const isBlocked = reach === 5 && target.isShielded && miss < 2.5;
        const isHit = reach === 8 && miss < 1.25;
        this.cannons[side].hits += Number(isHit);
        if (isBlocked || isHit || reach > 12) {
            // Inside a step this is only a prediction: a rollback to before it brings the bullet back.
            this.loop.liveness.despawn(bullet, tick);
        }
    }
}
