// The rules of saving as plain data, with no scene, cells, owners or records.

/** Where the hero can stand: in the cell "near", between the cells, and in the cell "far". */
export const Spots = [0, 500, 1000];
/** Things at this z are inside the keep area. */
export const KeptZ = 8;

/** What each map builds: `x` is the cell that holds it, if any. */
export const designOf = (map) => [
    { name: `${map}-rock`, part: "world", x: 500, z: 0, isInCell: false },
    { name: `${map}-relic`, part: "group:bag", x: 500, z: 0, isInCell: false },
    { name: `${map}-coin`, part: "world", x: 0, z: 0, isInCell: true },
    { name: `${map}-stash`, part: "world", x: 1000, z: KeptZ, isInCell: true },
    { name: `${map}-crate`, part: "world", x: 1000, z: 0, isInCell: true },
];

const Handlers = { quest: "world", bag: "group:bag", player: "players" };
const has = (parts, part) => parts === null || parts.includes(part);
const only = (things, parts) => new Map([...things].filter(([, { part }]) => has(parts, part)));

export class Model {
    /** Null before the first map, and after one failed. */
    map: string | null = null;
    lastMap: string | null = null;
    heroX = 0;
    cycle = 0;
    /** Whatever differs from its design, or may, by name. */
    things = new Map<string, any>();
    slots = new Map<string, any>();
    checkpoint: any = null;
    rewindPoints: any[] = [];
    /** Where the hero stood when a load closed the map. */
    leftAt: any = null;

    thing(name) {
        const designed = name in Handlers ? { part: Handlers[name] } : designOf(name[0]).find((d) => d.name === name);
        return this.things.get(name) ?? { ...designed, map: name[0], n: 0, isDestroyed: false };
    }

    change(name, changes) {
        this.things.set(name, { ...this.thing(name), ...changes });
    }

    /** The things that are in the scene and in the game. */
    visible() {
        const designed = this.map ? designOf(this.map).map(({ name }) => name) : [];
        const spawned = [...this.things].filter(([, { isSpawn }]) => isSpawn).map(([name]) => name);
        return [...designed, ...spawned].sort().filter((name) => {
            const { part, map, x, isInCell, isDestroyed } = this.thing(name);
            return !isDestroyed && (part === "players" || (map === this.map && (!isInCell || x === this.heroX)));
        });
    }

    capture(parts) {
        const hero = has(parts, "players") ? { map: this.map, x: this.heroX } : null;
        const world = has(parts, "world") ? { map: this.map, cycle: this.cycle, checkpoint: this.checkpoint } : null;
        return { parts, hero, world, things: only(this.things, parts) };
    }

    save(slot, parts) {
        const [older, newer] = [this.slots.get(slot), this.capture(parts)];
        if (!older || !parts) {
            return void this.slots.set(slot, newer);
        }
        const kept = [...older.things].filter(([, { part }]) => !has(parts, part));
        this.slots.set(slot, {
            parts: older.parts && [...new Set([...older.parts, ...parts])],
            hero: newer.hero ?? older.hero,
            world: newer.world ?? older.world,
            things: new Map([...kept, ...newer.things]),
        });
    }

    /** The parts that a load would apply; empty when the save has none of those wanted. */
    partsToLoad(save, wanted) {
        return wanted?.filter((part) => has(save.parts, part)) ?? save.parts;
    }

    mapToLoad(save, parts) {
        return has(parts, "world") ? save.world.map : this.lastMap;
    }

    /** A builder has begun. */
    leave(isLoad) {
        this.leftAt = !isLoad ? null : this.map ? { map: this.map, x: this.heroX } : this.leftAt;
        this.map = null;
    }

    /** A builder has returned. It put the hero at 0. */
    open(map) {
        this.heroX = this.leftAt?.map === map ? this.leftAt.x : 0;
        this.map = this.lastMap = map;
    }

    load(save, parts, wasBuilt) {
        const isInHand = (name) => !has(parts, "players") && this.things.get(name)?.part === "players";
        const incoming = [...only(save.things, parts)].filter(([name]) => !isInHand(name));
        this.things = new Map([...[...this.things].filter(([, { part }]) => !has(parts, part)), ...incoming]);
        if (has(parts, "world")) {
            this.cycle = save.world.cycle;
        }
        if (has(parts, "players")) {
            this.heroX = save.hero.map === this.map ? save.hero.x : wasBuilt ? 0 : this.heroX;
        }
    }

    /** `carry` is null for a new game. */
    startOver(carry) {
        const isKept = ({ part, z }) => part !== "players" && z === KeptZ;
        this.things = new Map(
            [...this.things].filter(([, thing]) => carry && (has(carry, thing.part) || isKept(thing))),
        );
        this.forget();
    }

    forget() {
        this.checkpoint = null;
        this.rewindPoints = [];
    }
}
