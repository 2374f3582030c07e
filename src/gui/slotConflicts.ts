// Which of a listing's saves are the two sides of a conflict.
import type { ISlotInfo } from "../common/slotInfo.js";

/** The save that "Continue" opens, in a listing. */
export function findLatest(slots: readonly ISlotInfo[]): ISlotInfo | undefined {
    return slots.find(({ isPartial }) => !isPartial);
}

/** For each save that lost a conflict, the one that won: the holder of its slot, or else the one that "Continue" opens. */
export function findWinners(slots: readonly ISlotInfo[]): Map<ISlotInfo, ISlotInfo> {
    const byName = new Map(slots.map((info) => [info.slot, info]));
    const latest = findLatest(slots);
    const winners = new Map<ISlotInfo, ISlotInfo>();
    for (const info of slots.filter(({ conflictOf }) => conflictOf !== undefined)) {
        const winner = (info.conflictOf !== info.slot && byName.get(info.conflictOf!)) || latest;
        if (winner && winner !== info) {
            winners.set(info, winner);
        }
    }
    return winners;
}

/** The listing with each loser moved right below its winner, so that the two can be compared. */
export function pairUp(slots: readonly ISlotInfo[], winners: ReadonlyMap<ISlotInfo, ISlotInfo>): ISlotInfo[] {
    const ordered = new Set<ISlotInfo>();
    const add = (info: ISlotInfo): void => {
        if (!ordered.has(info)) {
            ordered.add(info);
            winners.forEach((winner, loser) => winner === info && add(loser));
        }
    };
    slots.forEach(add);
    return [...ordered];
}
