// Colyseus alone would open a second room for a world whose room is full or closing. So a room holds a lease on its
// world, from before it loads until its last save has landed. A lease that is not renewed runs out.
import type { ISaveStore } from "babylon-continuity";
import type { Redis } from "ioredis";

/** How long after a crash a world stays closed. */
const LeaseMs = 5000;

/** Which room has each world. */
export interface ILeaseTable {
    /** Gives the world to this room unless another has it, and resolves to the room that has it. */
    claimAsync(world: string, roomId: string): Promise<string>;
    /** False when this room no longer has the world. */
    renewAsync(world: string, roomId: string): Promise<boolean>;
    releaseAsync(world: string, roomId: string): Promise<unknown>;
    /** How long a claim or a renewal lasts. */
    readonly durationMs: number;
}

/** For a single process, whose leases end with it. */
export function createLocalLeases(): ILeaseTable {
    const rooms = new Map<string, string>();
    return {
        claimAsync: async (world, roomId) => rooms.set(world, rooms.get(world) ?? roomId).get(world)!,
        renewAsync: async (world, roomId) => rooms.get(world) === roomId,
        releaseAsync: async (world, roomId) => rooms.get(world) === roomId && rooms.delete(world),
        durationMs: Infinity,
    };
}

/** For a cluster. Each call is one atomic command of Redis 7 or later. */
export function createRedisLeases(redis: Redis): ILeaseTable {
    const keyOf = (world: string) => `island:lease:${world}`;
    const ifHolder = (command: string, world: string, roomId: string) =>
        redis.eval(`return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call(${command})`, 1, keyOf(world), roomId);
    return {
        claimAsync: async (world, roomId) =>
            (await redis.set(keyOf(world), roomId, "PX", LeaseMs, "NX", "GET")) ?? roomId,
        renewAsync: async (world, roomId) => (await ifHolder(`"PEXPIRE", KEYS[1], ${LeaseMs}`, world, roomId)) === 1,
        releaseAsync: (world, roomId) => ifHolder(`"DEL", KEYS[1]`, world, roomId),
        durationMs: LeaseMs,
    };
}

/** One room's lease. It renews itself until it is released or lost. */
export class Lease {
    private _endsAt: number;
    private readonly _timer = setInterval(() => void this._renewAsync(), 1000);

    /** `claimedAt` is the `performance.now()` from before the claim, so that it ends here no later than in the table. */
    public constructor(
        private readonly _table: ILeaseTable,
        public readonly world: string,
        public readonly roomId: string,
        claimedAt: number,
    ) {
        this._endsAt = claimedAt + _table.durationMs;
    }

    /** False for good once the process has stalled or been cut off for so long that another room may have the world. */
    public get isHeld(): boolean {
        return performance.now() < this._endsAt;
    }

    public async releaseAsync(): Promise<void> {
        clearInterval(this._timer);
        this._endsAt = 0;
        // If this fails, the lease runs out by itself.
        await this._table.releaseAsync(this.world, this.roomId).catch(() => {});
    }

    private async _renewAsync(): Promise<void> {
        const askedAt = performance.now();
        try {
            const isRenewed = await this._table.renewAsync(this.world, this.roomId);
            this._endsAt = isRenewed && this.isHeld ? askedAt + this._table.durationMs : 0;
        } catch {
            // The next renewal may still be in time.
        }
    }
}

/** `store`, but it refuses to change once the lease is lost: a room that has stalled must not bury its successor's saves. */
export function fence(store: ISaveStore, lease: Lease): ISaveStore {
    const refuse = () => Promise.reject(new Error("This room's lease on its world has run out."));
    return {
        isDurable: store.isDurable,
        listAsync: (prefix) => store.listAsync(prefix),
        readAsync: (key, maxBytes) => store.readAsync(key, maxBytes),
        createAsync: (key, bytes) => (lease.isHeld ? store.createAsync(key, bytes) : refuse()),
        deleteAsync: (key) => (lease.isHeld ? store.deleteAsync(key) : refuse()),
    };
}
