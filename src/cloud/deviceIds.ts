// How a device numbers its uploads. Two copies of one local store begin as one device, and would use the same ids.
// So each id gets a random tag, by which a device tells its own upload from its twin's, and then takes a new name.
import { createRandomId } from "../slots/keys.js";
import type { ILedgerState } from "./ledger.js";
import { type IHeads, splitId } from "./uploadIds.js";

/** The next id of this device. It is pending until `confirmId`. */
export function takeId({ device, heads, pending }: ILedgerState): string {
    const id = `${device}-${(heads[device] = (heads[device] ?? 0) + 1)}`;
    pending.set(id, createRandomId());
    return id;
}

/** Records that the remote holds this upload whole. Earlier pending ids that no copy has any more are dropped. */
export function confirmId({ pending, ids }: ILedgerState, id: string): void {
    if (pending.delete(id)) {
        const used = new Set(ids.values());
        pending.forEach((_, each) => used.has(each) || splitId(each)[1] > splitId(id)[1] || pending.delete(each));
    }
}

/** What the upload `id` says of the ids in use. This device's later ids are left out, since they may never be uploaded. */
export function headsUpTo({ device, heads, tags, pending }: ILedgerState, id: string): IHeads {
    const [maker, number] = splitId(id);
    const isOwn = maker === device;
    return {
        heads: { ...heads, [device]: isOwn ? number : 0 },
        tags: { ...tags, [device]: isOwn ? pending.get(id) : undefined },
    };
}

/** Whether an upload tells of an id of this device that this device has not taken, or has taken for something else. */
export function tellsOfTwin({ device, heads, pending }: ILedgerState, upload: IHeads): boolean {
    const number = upload.heads[device] ?? 0;
    const [ours, theirs] = [pending.get(`${device}-${number}`), upload.tags[device]];
    return number > (heads[device] ?? 0) || (!!ours && !!theirs && ours !== theirs);
}

/** Takes over what an upload says of the ids in use. */
export function recordHeads(state: ILedgerState, upload: IHeads): void {
    if (tellsOfTwin(state, upload)) {
        renameDevice(state);
    }
    for (const [device, number] of Object.entries(upload.heads)) {
        if (number > (state.heads[device] ?? 0)) {
            state.heads[device] = number;
            state.tags[device] = upload.tags[device];
        }
    }
}

/** Leaves the ids after the last confirmed one to the twin. Their copies get new ones at the next upload. */
function renameDevice(state: ILedgerState): void {
    const { device, heads, pending, ids, notices, deleted } = state;
    for (let id; pending.delete((id = `${device}-${heads[device]}`)); heads[device]--) {
        notices.delete(id);
        ids.forEach((each, name) => each === id! && ids.delete(name));
    }
    deleted.forgetAfter(device, heads[device] ?? 0);
    state.device = createRandomId();
}
