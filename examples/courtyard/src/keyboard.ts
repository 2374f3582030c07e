import { Vector3 } from "@babylonjs/core";

/** Which way the player steers. */
export class Keyboard {
    private readonly down = new Set<string>();

    constructor() {
        addEventListener("keydown", ({ code }) => this.down.add(code));
        addEventListener("keyup", ({ code }) => this.down.delete(code), true);
        addEventListener("blur", () => this.down.clear());
    }

    get direction(): Vector3 {
        const axis = (less: string, more: string) => Number(this.down.has(more)) - Number(this.down.has(less));
        return new Vector3(axis("KeyA", "KeyD"), 0, axis("KeyS", "KeyW")).normalize();
    }

    /** Calls back whenever a key goes down. */
    on(code: string, callback: () => void): void {
        addEventListener("keydown", (event) => event.code === code && !event.repeat && callback());
    }
}
