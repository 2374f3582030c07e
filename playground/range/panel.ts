// The page's texts: the lobby, the scores and the match's figures. Players' names go in as text.
import type { ReadyCheck } from "babylon-continuity";
import type { RangeGame } from "./game.js";
import { PlaceColors } from "./stage.js";

export const element = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;

const Statuses = {
    waiting: "In the lobby",
    catchingUp: "Catching up",
    playing: "Playing",
    stalled: "Stalled",
    ended: "Ended",
};

/** Shows the parts of the page that name this mode in their `data-modes`. */
export function showMode(mode: "alone" | "online" | "watching" | "replay"): void {
    for (const part of document.querySelectorAll<HTMLElement>("[data-modes]")) {
        part.hidden = !part.dataset.modes!.split(" ").includes(mode);
    }
}

export function showTexts(texts: Record<string, unknown>): void {
    for (const [id, text] of Object.entries(texts)) {
        if (element(id).textContent !== String(text)) {
            element(id).textContent = String(text);
        }
    }
}

function showList(id: string, rows: { text: string; color?: string }[]): void {
    const list = element(id);
    if (list.dataset.rows !== JSON.stringify(rows)) {
        list.dataset.rows = JSON.stringify(rows);
        list.replaceChildren(
            ...rows.map(({ text, color = "" }) => {
                const item = Object.assign(document.createElement("li"), { textContent: text });
                item.style.color = color;
                return item;
            }),
        );
    }
}

const nameOf = (id: string, ownId: string | null) => (id === ownId && id !== "You" ? `${id} (you)` : id);

export function showMatch({ match, state }: RangeGame, ownId: string | null): void {
    const { roundTripMs, inputDelayTicks, rollbackTicks } = match.stats;
    const isWatching = match.status === "playing" && !state.players.has(ownId!);
    showTexts({
        "match-status": isWatching ? "Watching" : Statuses[match.status],
        tick: match.loop.tick,
        confirmed: match.confirmedTick,
        "round-trip": `${Math.round(roundTripMs)} ms`,
        delay: inputDelayTicks,
        rollback: rollbackTicks,
    });
    const rows = Array.from(state.players, ([id, { hits, place }]) => ({
        text: `${nameOf(id, ownId)}: ${hits}`,
        color: PlaceColors[place],
    }));
    showList("scores", rows);
    element<HTMLButtonElement>("save").disabled = match.confirmedTick < 0;
}

export function showLobby(lobby: ReadyCheck, ownId: string | null): void {
    const { participants, countdownRemainingMs: remainingMs } = lobby;
    const isReady = ownId !== null && lobby.isParticipantReady(ownId);
    element("lobby").hidden = lobby.hasExecuted;
    element("ready").hidden = !participants.includes(ownId!);
    const waiting =
        participants.length < 2 ? "Open this address in another tab." : "The match starts when all are ready.";
    showTexts({
        ready: isReady ? "Not ready" : "Ready",
        "lobby-text": remainingMs === null ? waiting : `Starting in ${Math.ceil(remainingMs / 1000)}…`,
    });
    const textOf = (id: string) => `${nameOf(id, ownId)}: ${lobby.isParticipantReady(id) ? "ready" : "not ready"}`;
    showList(
        "participants",
        participants.map((id) => ({ text: textOf(id) })),
    );
}
