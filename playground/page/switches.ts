// The switches above the game. They live in the address, so that they outlast a reload.
import { find } from "./html.js";

const query = new URLSearchParams(location.search);
const server = query.get("server")?.trim() || null;
const [slider, holdsBox, playersBox] = ["#delay", "#holds", "#two-players"].map((id) => find<HTMLInputElement>(id));
slider.valueAsNumber = Number(query.get("delay")) || 0;
holdsBox.checked = query.get("holds") !== "off";
playersBox.checked = query.get("players") === "2" && !server;
playersBox.disabled = !!server;
document.body.classList.toggle("on-server", !!server);

export const settings = {
    server,
    get syncCode() {
        return query.get("sync")?.trim();
    },
    saveServer: query.get("saves")?.trim() || "http://127.0.0.1:2567/saves",
    autosaveMs: Math.min(Math.max(Number(query.get("autosave")) || 30, 1), 86_400) * 1000,
    holds: holdsBox.checked,
    get streamingDelayMs() {
        return slider.valueAsNumber;
    },
    get playerCount() {
        return playersBox.checked ? 2 : 1;
    },
    togglePlayers: () => playersBox.click(),
    onPlayersChanged: (callback: () => void) => playersBox.addEventListener("change", callback),
};

export function remember(name: string, value: string | false): void {
    if (value === false) {
        query.delete(name);
    } else {
        query.set(name, value);
    }
    history.replaceState(null, "", query.size > 0 ? `?${query}` : location.pathname);
}

const showDelay = () => (find("#delay-text").textContent = `${slider.valueAsNumber / 1000} s`);
showDelay();
slider.oninput = showDelay;
slider.onchange = () => remember("delay", slider.value !== "0" && slider.value);
playersBox.onchange = () => remember("players", playersBox.checked && "2");
holdsBox.onchange = () => {
    remember("holds", !holdsBox.checked && "off");
    location.reload();
};
