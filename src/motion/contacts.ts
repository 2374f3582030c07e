// Havok forgets a body's contacts when the body leaves its world, as it does for every teleport, stop and removal. It
// then reports no end for them, and a second start for those that go on. This file keeps the open contacts, drops the
// second starts and reports the missing ends.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { IBasePhysicsCollisionEvent } from "@babylonjs/core/Physics/v2/IPhysicsEnginePlugin.js";
import type { PhysicsBody } from "@babylonjs/core/Physics/v2/physicsBody.js";
import { notify } from "../common/notify.js";
import { boundsOf, isAwake } from "./bodyQueries.js";
import { dataOf, EventType, type Havok, havokOfBody, type IEvent, type IInstance } from "./internals.js";

/** Two bodies that touch, or a body in a trigger, as the game was last told. */
interface IContact {
    readonly a: IInstance;
    readonly b: IInstance;
    readonly isTrigger: boolean;
    /** How many entries await their exit: Havok reports one for each part of a compound shape. */
    entries: number;
}

type Presence = "present" | "removed";

/** A copy of a `ContactTracker`'s fields. */
export interface ISavedContacts {
    readonly open: readonly { contact: IContact; entries: number }[];
    readonly lost: readonly IContact[];
    readonly departed: readonly (readonly [PhysicsBody, Presence])[];
    readonly justEntered: Set<IContact>;
}

/** Bodies this near each other may still touch. */
const Margin = 0.05;

const trackers = new WeakMap<Havok, ContactTracker>();

/** The bodies that are static only for as long as they are suspended. */
export const frozenBodies = new WeakSet<PhysicsBody>();
let unloadDepth = 0;

/** Starts to keep a plugin's contacts. Those that began earlier are known only once Havok reports them again. */
export function trackContacts(havok: Havok): ContactTracker {
    return trackers.get(havok) ?? new ContactTracker(havok);
}

/** Says that Havok is about to forget a body's contacts, and whether the body will be in the world afterwards. */
export function loseContacts(body: PhysicsBody, afterwards: Presence): void {
    trackContacts(havokOfBody(body)).lose(body, afterwards);
}

/** Runs `dispose`, and reports the end of the contacts of the bodies that it disposes of. */
export function endingContacts(dispose: () => void): void {
    unloadDepth++;
    try {
        dispose();
    } finally {
        unloadDepth--;
    }
}

/** Whether the game has been told of a contact of this body that is still open. */
export function hasContacts(body: PhysicsBody): boolean {
    return trackContacts(havokOfBody(body)).contactsOf(body).length > 0;
}

/** The contacts as they are now, for a rollback or another peer. */
export function saveContacts(tracker: ContactTracker): ISavedContacts {
    const open = Array.from(tracker.all, (contact) => ({ contact, entries: contact.entries }));
    return { open, lost: [...tracker.lost], departed: [...tracker.departed], justEntered: tracker.justEntered };
}

/** The inverse of `saveContacts`. */
export function loadContacts(tracker: ContactTracker, { open, lost, departed, justEntered }: ISavedContacts): void {
    tracker.departed = new Map(departed.filter(([body]) => !body.isDisposed));
    tracker.justEntered = justEntered;
    tracker.all.clear();
    tracker.open = new WeakMap();
    tracker.lost.clear();
    lost.forEach((contact) => tracker.lost.add(contact));
    for (const { contact, entries } of open) {
        tracker.add(contact).entries = entries;
        if (contact.a.body.isDisposed || contact.b.body.isDisposed) {
            tracker.lost.add(contact);
        }
    }
}

class ContactTracker {
    /** While true, `lose` does nothing: a `HavokHistory` is holding back the changes to the world. */
    public isMuted = false;
    /** The contacts that Havok has forgotten, until it reports them again or they are found to be over. */
    public readonly lost = new Set<IContact>();
    public readonly all = new Set<IContact>();
    public open = new WeakMap<IInstance, Map<IInstance, IContact>>();
    /** The bodies that have ever left the world, and whether each is back. */
    public departed = new Map<PhysicsBody, Presence>();
    /** The trigger contacts of those bodies that began in the last step. Each step replaces the set. */
    public justEntered = new Set<IContact>();

    public constructor(private readonly _havok: Havok) {
        trackers.set(_havok, this);
        _havok.filterEvents((events) => this._afterStep(events));
        const { plugin } = _havok;
        const { removeBody } = plugin;
        plugin.removeBody = (body) => {
            // As in Babylon, a body that the game disposes of gets no event.
            for (const contact of this.contactsOf(body)) {
                if (unloadDepth > 0) {
                    this.lost.add(contact);
                } else if (!this.lost.has(contact)) {
                    this._close(contact);
                }
            }
            removeBody.call(plugin, body);
            this.departed.delete(body);
        };
    }

    public lose(body: PhysicsBody, afterwards: Presence): void {
        if (!this.isMuted) {
            this.departed.set(body, afterwards);
            (this.all.size > 0 ? this.contactsOf(body) : []).forEach((contact) => this.lost.add(contact));
        }
    }

    public contactsOf(body: PhysicsBody): IContact[] {
        return dataOf(body).flatMap(({ hpBodyId }) => [
            ...(this.open.get(this._havok.instanceOf(hpBodyId[0])!)?.values() ?? []),
        ]);
    }

    private _afterStep(events: readonly IEvent[]): void {
        const confirmed: IContact[] = [];
        const doubted: IContact[] = [];
        const justEntered = this.justEntered;
        this.justEntered = new Set();
        for (const event of events) {
            const { type, a, b } = event;
            let contact = this.open.get(a)?.get(b);
            if (type === EventType.exited && contact && justEntered.has(contact)) {
                // Havok 1.3.10 follows the entry of a body that was added again with a false exit, and another entry.
                doubted.push(contact);
                event.type = EventType.dropped;
            } else if (type === EventType.finished || type === EventType.exited) {
                if (contact && --contact.entries <= 0) {
                    this._close(contact);
                }
            } else if (contact && this.lost.has(contact)) {
                confirmed.push(contact);
                event.type = contact.isTrigger ? EventType.dropped : EventType.continued;
            } else {
                contact ??= this.add({ a, b, isTrigger: type === EventType.entered, entries: 0 });
                contact.entries += Number(contact.isTrigger);
            }
            if (type === EventType.entered && (this.departed.has(a.body) || this.departed.has(b.body))) {
                this.justEntered.add(contact!);
            }
        }
        confirmed.forEach((contact) => this.lost.delete(contact));
        // Before the step's own events, so that a body leaves one trigger before it enters the next.
        for (const contact of [...this.lost].filter((each) => isOver(each, this.departed))) {
            this._close(contact);
            this._reportEnd(contact);
        }
        doubted.forEach((contact) => this.lost.add(contact));
    }

    public add(contact: IContact): IContact {
        const { a, b } = contact;
        this.all.add(contact);
        this.open.set(a, (this.open.get(a) ?? new Map()).set(b, contact));
        this.open.set(b, (this.open.get(b) ?? new Map()).set(a, contact));
        return contact;
    }

    private _close(contact: IContact): void {
        this.all.delete(contact);
        this.open.get(contact.a)?.delete(contact.b);
        this.open.get(contact.b)?.delete(contact.a);
        this.lost.delete(contact);
    }

    private _reportEnd({ a, b, isTrigger, entries }: IContact): void {
        const { plugin } = this._havok;
        const eventOf = (own: IInstance, other: IInstance): IBasePhysicsCollisionEvent => ({
            collider: own.body,
            colliderIndex: own.index,
            collidedAgainst: other.body,
            collidedAgainstIndex: other.index,
            type: (isTrigger ? "TRIGGER_EXITED" : "COLLISION_FINISHED") as IBasePhysicsCollisionEvent["type"],
        });
        for (let exits = 0; exits < entries; exits++) {
            notify(plugin.onTriggerCollisionObservable, eventOf(a, b));
        }
        if (!isTrigger) {
            notify(plugin.onCollisionEndedObservable, eventOf(a, b));
            for (const event of [eventOf(a, b), eventOf(b, a)].filter(({ collider }) => !collider.isDisposed)) {
                notify(plugin.getCollisionEndedObservable(event.collider, event.colliderIndex), event);
            }
        }
    }
}

/** For a lost contact that the last step did not report. */
function isOver({ a, b }: IContact, departed: ReadonlyMap<PhysicsBody, Presence>): boolean {
    const both = [a, b];
    if (both.some(({ body, index }) => !dataOf(body)[index] || departed.get(body) === "removed")) {
        return true;
    }
    if (!both.some(({ body }) => frozenBodies.has(body)) && both.some(({ body, index }) => isAwake(body, index))) {
        return true;
    }
    // Havok does not compare bodies that stand still, so only their boxes can tell.
    return gapBetween(boundsOf(a.body, a.index), boundsOf(b.body, b.index)) > Margin;
}

/** How far apart two boxes are, on the axis where that is most. Negative when they overlap. */
export function gapBetween([minA, maxA]: Vector3[], [minB, maxB]: Vector3[]): number {
    return Math.max(...minA.subtract(maxB).asArray(), ...minB.subtract(maxA).asArray());
}
