// "Sync saves": keeps the saves on the server of `npm run server` too, so that another browser can go on with them.
import { HttpStore, SyncedStore, type SyncStatus } from "babylon-continuity/cloud";
import { find } from "./html.js";
import { remember, settings } from "./switches.js";

const Words: Record<SyncStatus, string> = {
    synced: "synced",
    syncing: "syncing…",
    offline: "offline, kept here",
    signedOut: "code refused",
    full: "server full",
};

/** Where this browser keeps its sync code, and whether the switch is on. Blocked storage remembers neither. */
function recall(name: "code" | "isOn", value?: string): string | null {
    try {
        if (value !== undefined) {
            localStorage.setItem(`crystal-island sync ${name}`, value);
        }
        return localStorage.getItem(`crystal-island sync ${name}`);
    } catch {
        return null;
    }
}

/** The store for the game; undefined, and so the default one, while the switch is off. */
export function openSyncedStore(): SyncedStore | undefined {
    const box = find<HTMLInputElement>("#sync");
    const code = settings.server ? null : settings.syncCode || (recall("isOn") && recall("code"));
    box.checked = !!code;
    box.disabled = !!settings.server;
    box.onchange = () => {
        recall("isOn", "");
        remember("sync", box.checked && (recall("code") ?? crypto.randomUUID()));
        location.reload();
    };
    if (!code) {
        return undefined;
    }
    recall("code", code);
    recall("isOn", "yes");
    remember("sync", code);

    const headers = () => ({ authorization: `Bearer ${encodeURIComponent(code)}` });
    // The name is part of the store's keys, so it is not the whole secret.
    const store = new SyncedStore({
        remote: new HttpStore(settings.saveServer, { headers }),
        account: code.slice(0, 8),
    });
    const show = () => (find("#sync-status").textContent = Words[store.status]);
    store.onStatusChangedObservable.add(show);
    show();
    return store;
}
