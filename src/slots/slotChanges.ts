import type { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Report } from "../common/issues.js";
import { listen } from "../common/listen.js";
import { guard, notify } from "../common/notify.js";
import type { IStoreLink } from "../common/storeLink.js";
import type { Profile } from "./profile.js";
import { TabChannel } from "./tabChannel.js";

/** What `SlotChanges` needs of its game. */
export interface ISlotChangesHost {
    readonly gameId: string;
    readonly report: Report;
    /** Is fired for each change. Whoever observes it calls `listen`. */
    readonly changed: Observable<void>;
    /** For each slot of a profile whose save is another, before the observers hear of it. */
    onSlotChanged(profile: string, slot: string): void;
}

/** Finds out when the current profile's listing would give something else, by comparing each listing with the last. */
export class SlotChanges implements IDisposable {
    private readonly _tabs: TabChannel;
    private readonly _syncListener: IDisposable | undefined;
    /** By profile and slot, which save the last listing showed. */
    private readonly _shown = new WeakMap<Profile, Map<string, string>>();
    private _isDisposed = false;

    public constructor(
        private readonly _host: ISlotChangesHost,
        { onChangedObservable }: IStoreLink,
        private readonly _getCurrent: () => Profile,
    ) {
        this._tabs = new TabChannel(_host.gameId, (name) => name === _getCurrent().name && this.refresh());
        this._syncListener =
            onChangedObservable &&
            listen(onChangedObservable, () => {
                this._tabs.post(_getCurrent().name);
                this.refresh();
            });
    }

    /** From now on it hears of other tabs' changes. */
    public listen(): void {
        void (this._isDisposed || this._tabs.listen());
    }

    /** After each listing of a profile. */
    public compare(profile: Profile): void {
        const before = this._shown.get(profile);
        const slots = [...profile.saves.stored.slots.values()];
        const now = new Map(slots.map(({ name, conflictOf, copies }) => [name, copies[0].key + conflictOf]));
        this._shown.set(profile, now);
        const changed = before
            ? [...before.keys(), ...now.keys()].filter((slot) => before.get(slot) !== now.get(slot))
            : [];
        changed.forEach((slot) => this._forget(profile, slot));
        if (changed.length > 0 && profile === this._getCurrent()) {
            this.announce();
        }
    }

    /** After this game has written, renamed or deleted slots, or has tried to. */
    public onOwnChange(profile: Profile, ...slots: string[]): void {
        slots.forEach((slot) => this._forget(profile, slot));
        this._tabs.post(profile.name);
        this.compare(profile);
        if (profile.saves.hasUnlistedWrites) {
            this.refresh();
        }
    }

    /** Lists the current profile again, if anyone observes. A store that fails now shows that at the next call. */
    public refresh(): void {
        const { saves } = this._getCurrent();
        if (this._host.changed.observers.length > 0) {
            saves.queue
                .drainAsync()
                .then(() => saves.listAsync())
                .catch(() => {});
        }
    }

    public announce(): void {
        notify(this._host.changed, undefined, this._host.report);
    }

    public dispose(): void {
        this._isDisposed = true;
        this._syncListener?.dispose();
        this._tabs.dispose();
        this._host.changed.clear();
    }

    private _forget({ name }: Profile, slot: string): void {
        guard("An observer", () => this._host.onSlotChanged(name, slot), this._host.report);
    }
}
