import { Node } from "@babylonjs/core/node.js";
import * as v from "valibot";
import { describe } from "../common/checks.js";
import type { IIssue } from "../common/issues.js";
import { Hash } from "../liveness/hash.js";
import type { HavokHistory } from "../liveness/havokHistory.js";
import { Life } from "../liveness/life.js";
import { createNumbering } from "../liveness/nodeNames.js";
import { anyNumber, type IPackKind, pack, unpack } from "../liveness/packing.js";
import type { RollbackLoop } from "../liveness/rollbackLoop.js";
import type { Track } from "../liveness/track.js";
import { Capture, type Enters } from "./capture.js";
import { BuiltObjects, EncodedCaptures } from "./captureCodec.js";
import type { ISpawn, Spawns } from "./spawns.js";

const SnapshotPack: IPackKind = { tag: 0x42434d01, name: "snapshot" };

const Tick = v.pipe(v.number(), v.safeInteger());
const Predictions = v.array(
    v.object({ kind: v.picklist(["spawn", "despawn", "clear"]), tick: anyNumber(), madeAt: Tick }),
);
const Snapshot = v.object({
    tick: Tick,
    /** For each subject of the level. */
    level: v.array(Predictions),
    /** Each comes after those that its args hold. */
    spawns: v.array(
        v.object({ id: v.string(), spawner: v.string(), tick: Tick, args: EncodedCaptures, predictions: Predictions }),
    ),
    /** The name of each root of `values`. */
    tracks: v.array(v.string()),
    values: EncodedCaptures,
});
type Snapshot = v.InferOutput<typeof Snapshot>;

/** A life as it was when `tick` began. */
function lifeAt(life: Life, tick: number): Life {
    const past = Object.assign(new Life(life.subject, life.order, {}), life);
    past.keep(({ madeAt }) => madeAt < tick);
    past.derive();
    return past;
}

/** The whole game at a tick of its loop's history: as a hash, and as bytes for another peer. */
export class Snapshots {
    /** The subjects that were registered before the first tick. */
    private readonly _levelLives: Life[];
    /** What each track of the level held before the first tick. */
    private readonly _levelValues: { name: string; capture: Capture; isCopy: boolean }[];

    /** Make it once the level is built, and the loop has begun. `enters` is for what the game's own tracks return. */
    public constructor(
        private readonly _loop: RollbackLoop,
        private readonly _spawns: Spawns,
        private readonly _physics: HavokHistory | undefined,
        private readonly _enters: Enters,
    ) {
        this._levelLives = _loop.liveness.lives();
        this._levelLives.forEach((life) => _loop.liveness.amend(life, { isKept: true }));
        this._levelValues = Array.from(this._tracks(), ([name, track]) => {
            const isCopy = !(track.latest instanceof Capture);
            return { name, capture: this._captureOf(track, _loop.tick), isCopy };
        });
    }

    /** What stands for a subject or a node on every peer. */
    public readonly nameOf = (thing: unknown): string | undefined => {
        const spawn = this._spawns.of(thing);
        if (spawn) {
            return `spawn ${spawn.id}`;
        }
        const life = this._loop.liveness.lifeOf(thing as object);
        if (life?.isKept) {
            return `subject ${life.order}`;
        }
        return thing instanceof Node ? this._physics?.names.closeLevel().nameOf(thing) : undefined;
    };

    public hash(tick: number): number {
        // A sum, since peers that guessed differently have made their subjects in different orders.
        let sum = this._physics?.hashAt(tick) ?? 0;
        const living = new Set<string | undefined>([undefined]);
        const dead = new Set<object>();
        for (const life of this._loop.liveness.lives()) {
            const { from, despawnTick, key, subject } = life.lastPredictedAt < tick ? life : lifeAt(life, tick);
            if (from <= tick && tick <= despawnTick) {
                living.add(key);
                sum += new Hash()
                    .addText(this.nameOf(subject) ?? key)
                    .add(from)
                    .add(despawnTick).value;
            } else {
                dead.add(subject);
            }
        }
        for (const [name, track] of this._tracks()) {
            if (living.has(track.owner) && !dead.has(track.subject)) {
                sum += new Hash().addText(name).add(this._captureOf(track, tick).hash(this.nameOf)).value;
            }
        }
        return sum >>> 0;
    }

    /** Throws when the game holds what another peer cannot have. */
    public save(tick: number, isDeflated: boolean): Uint8Array {
        const lives = this._loop.liveness.lives().filter((life) => !life.isKept && !lifeAt(life, tick).isWithdrawn);
        const stray = lives.find(({ subject }) => !this._spawns.of(subject));
        if (stray) {
            const name = describe((stray.subject as Node).name ?? stray.key);
            throw new Error(`The subject ${name} was made without the match's spawn, so no other peer can make it.`);
        }
        const owners = new Set([undefined, ...lives.map(({ key }) => key)]);
        const tracks = [...this._tracks()].filter(([, { owner }]) => owners.has(owner));
        // A dead subject's capture is older, so it comes first and gives way.
        const isDead = ({ life }: Track): number => Number(life !== undefined && lifeAt(life, tick).despawnTick < tick);
        tracks.sort(([, a], [, b]) => isDead(b) - isDead(a));
        const captures = tracks.map(([, track]) => this._captureOf(track, tick));
        const spawns = this._findSpawns([
            ...lives.map(({ subject }) => subject),
            ...captures.flatMap((each) => each.references()),
        ]);

        const built = this._nameLevel();
        const predictionsOf = (life: Life): Snapshot["level"][number] => [...lifeAt(life, tick).predictions];
        const snapshot: Snapshot = {
            tick,
            level: this._levelLives.map(predictionsOf),
            spawns: spawns.map((spawn) => {
                const args = built.encode([spawn.args], true, this.nameOf);
                built.addCapture(spawn.id, spawn.built, false);
                return {
                    id: spawn.id,
                    spawner: spawn.spawner,
                    tick: spawn.tick,
                    args,
                    predictions: predictionsOf(spawn.life!),
                };
            }),
            tracks: tracks.map(([name]) => name),
            values: built.encode(captures, false, this.nameOf),
        };
        return pack(SnapshotPack, snapshot, this._physics?.pack(tick, false) ?? new Uint8Array(), isDeflated);
    }

    /**
     * Puts the game at a snapshot's tick, with no history, and returns the physics' issues. `runInit` runs a spawner's
     * `init` as part of that spawn's tick. After a throw the game is in no state to go on from, until the next load.
     */
    public load(bytes: Uint8Array, runInit: (spawn: ISpawn, args: unknown) => void): readonly IIssue[] {
        const { data, raw } = unpack(SnapshotPack, bytes, Snapshot);
        const { _loop: loop, _physics: physics } = this;
        const { liveness } = loop;
        if (data.level.length !== this._levelLives.length) {
            throw new Error(`Its level has ${data.level.length} subjects, and this one ${this._levelLives.length}.`);
        }
        this._destroyAllBut(new Set());
        loop.reset(data.tick);
        physics?.startTick(data.tick);

        const built = this._nameLevel();
        const find = (name: string): unknown => physics?.names.closeLevel().list().get(name);
        const spawns = data.spawns.map(({ id, spawner, tick, args: encoded }) => {
            const [args] = built.decode(encoded, find).restore() as unknown[];
            const spawn = this._spawns.claim(id, spawner, tick, args);
            built.add(this.nameOf(spawn.subject)!, spawn.subject);
            built.addCapture(id, spawn.built, false);
            return { spawn, args };
        });
        // `init` may read the state, and may change it.
        const values = built.decode(data.values, find);
        this._loadTracks(data.tracks, values);
        spawns.forEach(({ spawn, args }) => runInit(spawn, args));
        this._destroyAllBut(new Set(spawns.map(({ spawn }) => spawn.life)));
        const lives = [...this._levelLives, ...spawns.map(({ spawn }) => spawn.life!)];
        [...data.level, ...data.spawns.map(({ predictions }) => predictions)].forEach((predictions, index) => {
            if (lives[index].status === "registered") {
                liveness.amend(lives[index], { predictions });
            }
        });
        loop.reset(data.tick);
        this._loadTracks(data.tracks, values);

        const result = physics?.import(raw);
        if (result?.ok === false) {
            throw new Error(result.message);
        }
        loop.begin();
        return result?.issues ?? [];
    }

    /** By a name that every peer gives them. */
    private _tracks(): Map<string, Track> {
        const number = createNumbering();
        return new Map(Array.from(this._loop.tracks, (track) => [number(track.owner ?? "level"), track]));
    }

    private _captureOf(track: Track, tick: number): Capture {
        const value = track.valueAt(tick);
        return value instanceof Capture ? value : Capture.Of(value, this._enters);
    }

    private _loadTracks(names: readonly string[], values: Capture): void {
        const tracks = this._tracks();
        const roots = values.restore() as unknown[];
        names.forEach((name, index) => {
            const track = tracks.get(name);
            if (!track) {
                throw new Error(`It has tracked state that this peer does not track: ${describe(name)}.`);
            }
            track.load(track.latest instanceof Capture ? new Capture(roots[index]) : roots[index]);
        });
    }

    private _nameLevel(): BuiltObjects {
        const built = new BuiltObjects();
        this._levelLives.forEach(({ subject, order }) => built.add(`subject ${order}`, subject));
        this._levelValues.forEach(({ name, capture, isCopy }) => built.addCapture(name, capture, isCopy));
        return built;
    }

    /** The spawns among `things`, destroyed ones too, each after those that its args hold. */
    private _findSpawns(things: readonly unknown[]): ISpawn[] {
        const found = new Set<ISpawn>();
        const visit = (thing: unknown): void => {
            const spawn = this._spawns.of(thing);
            if (spawn && !found.has(spawn)) {
                spawn.args.references().forEach(visit);
                found.add(spawn);
            }
        };
        const tickOf = (thing: unknown): number => this._spawns.of(thing)?.tick ?? 0;
        [...things].sort((a, b) => tickOf(a) - tickOf(b)).forEach(visit);
        return [...found];
    }

    /** Spares the level's subjects, and `kept`. */
    private _destroyAllBut(kept: ReadonlySet<Life | undefined>): void {
        const doomed = this._loop.liveness.lives().filter((life) => !life.isKept && !kept.has(life));
        for (const { subject } of doomed) {
            // A node takes its descendants with it, and it may be carrying a part of the level.
            const isLevel = (node: Node): boolean => this.nameOf(node)?.startsWith("spawn ") === false;
            const parts = subject instanceof Node ? subject.getDescendants(false, isLevel) : [];
            parts.filter(({ parent }) => !isLevel(parent!)).forEach((part) => (part.parent = null));
        }
        this._loop.liveness.destroy(doomed);
    }
}
