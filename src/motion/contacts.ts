// Havok forgets a body's contacts when the body leaves its world, as it does for every teleport, stop and removal. It
// then reports no end for them, and a second start for those that go on. This file keeps the open contacts, drops the
// second starts and reports the missing ends.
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

class ContactTracker {
    /** While true, `lose` does nothing: a `HavokHistory` is holding back the changes to the world. */
    public isMuted = false;
    /** The contacts that Havok has forgotten, until it reports them again or they are found to be over. */
    private readonly _lost = new Set<IContact>();
    private readonly _all = new Set<IContact>();
    private _open = new WeakMap<IInstance, Map<IInstance, IContact>>();
    /** The bodies that have ever left the world, and whether each is back. */
    private _departed = new Map<PhysicsBody, Presence>();
    /** The trigger contacts of those bodies that began in the last step. Each step replaces the set. */
    private _justEntered = new Set<IContact>();

    public constructor(private readonly _havok: Havok) {
        trackers.set(_havok, this);
        _havok.filterEvents((events) => this._afterStep(events));
        const { plugin } = _havok;
        const { removeBody } = plugin;
        plugin.removeBody = (body) => {
            // As in Babylon, a body that the game disposes of gets no event.
            for (const contact of this.contactsOf(body)) {
                if (unloadDepth > 0) {
                    this._lost.add(contact);
                } else if (!this._lost.has(contact)) {
                    this._close(contact);
                }
            }
            removeBody.call(plugin, body);
            this._departed.delete(body);
        };
    }

    public lose(body: PhysicsBody, afterwards: Presence): void {
        if (!this.isMuted) {
            this._departed.set(body, afterwards);
            (this._all.size > 0 ? this.contactsOf(body) : []).forEach((contact) => this._lost.add(contact));
        }
    }

    public contactsOf(body: PhysicsBody): IContact[] {
        return dataOf(body).flatMap(({ hpBodyId }) => [
            ...(this._open.get(this._havok.instanceOf(hpBodyId[0])!)?.values() ?? []),
        ]);
    }

    /** The contacts as they are now, for a rollback or another peer. */
    public save(): ISavedContacts {
        const open = Array.from(this._all, (contact) => ({ contact, entries: contact.entries }));
        return { open, lost: [...this._lost], departed: [...this._departed], justEntered: this._justEntered };
    }

    public load({ open, lost, departed, justEntered }: ISavedContacts): void {
        this._departed = new Map(departed.filter(([body]) => !body.isDisposed));
        this._justEntered = justEntered;
        this._all.clear();
        this._open = new WeakMap();
        this._lost.clear();
        lost.forEach((contact) => this._lost.add(contact));
        for (const { contact, entries } of open) {
            this._add(contact).entries = entries;
            if (contact.a.body.isDisposed || contact.b.body.isDisposed) {
                this._lost.add(contact);
            }
        }
    }

    private _afterStep(events: readonly IEvent[]): void {
        const confirmed: IContact[] = [];
        const doubted: IContact[] = [];
        const justEntered = this._justEntered;
        this._justEntered = new Set();
        for (const event of events) {
            const { type, a, b } = event;
            let contact = this._open.get(a)?.get(b);
            if (type === EventType.exited && contact && justEntered.has(contact)) {
                // Havok 1.3.10 follows the entry of a body that was added again with a false exit, and another entry.
                doubted.push(contact);
                event.type = EventType.dropped;
            } else if (type === EventType.finished || type === EventType.exited) {
                if (contact && --contact.entries <= 0) {
                    this._close(contact);
                }
            } else if (contact && this._lost.has(contact)) {
                confirmed.push(contact);
                event.type = contact.isTrigger ? EventType.dropped : EventType.continued;
            } else {
                contact ??= this._add({ a, b, isTrigger: type === EventType.entered, entries: 0 });
                contact.entries += Number(contact.isTrigger);
            }
            if (type === EventType.entered && (this._departed.has(a.body) || this._departed.has(b.body))) {
                this._justEntered.add(contact!);
            }
        }
        confirmed.forEach((contact) => this._lost.delete(contact));
        // Before the step's own events, so that a body leaves one trigger before it enters the next.
        for (const contact of [...this._lost].filter((each) => isOver(each, this._departed))) {
            this._close(contact);
            this._reportEnd(contact);
        }
        doubted.forEach((contact) => this._lost.add(contact));
    }

    private _add(contact: IContact): IContact {
        const { a, b } = contact;
        this._all.add(contact);
        this._open.set(a, (this._open.get(a) ?? new Map()).set(b, contact));
        this._open.set(b, (this._open.get(b) ?? new Map()).set(a, contact));
        return contact;
    }

    private _close(contact: IContact): void {
        this._all.delete(contact);
        this._open.get(contact.a)?.delete(contact.b);
        this._open.get(contact.b)?.delete(contact.a);
        this._lost.delete(contact);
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
    const [[minA, maxA], [minB, maxB]] = both.map(({ body, index }) => boundsOf(body, index));
    return Math.max(...minA.subtract(maxB).asArray(), ...minB.subtract(maxA).asArray()) > Margin;
}
