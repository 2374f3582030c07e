import type { Node } from "@babylonjs/core/node.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import type { Report } from "../common/issues.js";
import type { Players } from "../players/players.js";
import type { Entry } from "../snapshot/entry.js";
import { keyOf } from "../snapshot/facts.js";
import { Ledger } from "../snapshot/ledger.js";
import { Owner } from "../snapshot/owner.js";
import { type IDirectory, References } from "../snapshot/references.js";
import type { TypeRegistry } from "../values/types.js";
import { Designs } from "./designs.js";

/** What the parts of the world share: which scene and map are on, who owns what, and the records that stand. */
export class Stage implements IDirectory {
    /** The scene to render. */
    public scene: Scene;
    /** The map that is open or being built. Null is the scene as it stands, and what is left between maps. */
    public map: Nullable<string> = null;
    /** From leaving a map until the next is built or has failed. Nothing streams or is restored meanwhile. */
    public isBetweenMaps = false;
    public readonly game = new Owner(keyOf("game"), { kind: "game" });
    public readonly owners = new Map([[this.game.key, this.game]]);
    public readonly ledger = new Ledger();
    public readonly designs = new Designs();

    public constructor(
        /** The game's own scene, which maps build in unless they bring one. */
        public readonly homeScene: Scene,
        public readonly players: Players,
        public readonly report: Report,
        public readonly types: TypeRegistry,
    ) {
        this.scene = homeScene;
    }

    public pawns(): Map<Node, string> {
        const pawns = new Map<Node, string>();
        for (const { pawn, id } of this.players) {
            if (pawn) {
                pawns.set(pawn, id);
            }
        }
        return pawns;
    }

    /** Every entry of every owner. */
    public entries(): Entry[] {
        const all: Entry[] = [];
        this.owners.forEach(({ entries }) => entries.forEach((entry) => all.push(entry)));
        return all;
    }

    /** For one capture or restore. */
    public references(report = this.report): References {
        return new References(this, report);
    }
}
