// The page's own HTML: switches, messages, dialogs and each player's display. None of it concerns the library.
import { type IIntent, keyHelp, padHelp } from "./input.js";

const find = <T extends HTMLElement>(selector: string, root: ParentNode = document) => root.querySelector<T>(selector)!;

export const canvas = find<HTMLCanvasElement>("canvas");

// ---- Switches. They live in the address, so that they outlast a reload.

const query = new URLSearchParams(location.search);
const [slider, holdsBox, playersBox] = ["#delay", "#holds", "#two-players"].map((id) => find<HTMLInputElement>(id));
slider.valueAsNumber = Number(query.get("delay")) || 0;
holdsBox.checked = query.get("holds") !== "off";
playersBox.checked = query.get("players") === "2" && !query.has("server");
playersBox.disabled = query.has("server");

export const settings = {
    server: query.get("server"),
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

function remember(name: string, value: string | false): void {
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

// ---- Messages and dialogs

let messageTimer = 0;

/** Shows a line for a few seconds, or until the next one when `stays`. */
export function say(text: string, stays = false): void {
    find("#message").textContent = text;
    clearTimeout(messageTimer);
    messageTimer = stays ? 0 : window.setTimeout(() => say("", true), 4500);
}

const dialog = find("#dialog");
const buttons = () => [...dialog.querySelectorAll("button")];

export const isAsking = () => !dialog.hidden;

/** Shows a dialog, and resolves to the label that is chosen. */
export function askAsync<T extends string>(
    title: string,
    text: string,
    labels: readonly T[],
    first = labels[0],
): Promise<T> {
    find("h1", dialog).textContent = title;
    find("p", dialog).textContent = text;
    dialog.hidden = false;
    return new Promise((resolve) => {
        const createButton = (label: T) => {
            const button = document.createElement("button");
            button.textContent = label;
            button.onpointermove = () => button.focus();
            button.onclick = () => {
                closeDialog();
                resolve(label);
            };
            return button;
        };
        find("div", dialog).replaceChildren(...labels.map(createButton));
        buttons()[labels.indexOf(first)]?.focus();
    });
}

export function closeDialog(): void {
    dialog.hidden = true;
    canvas.focus();
}

function moveFocus(step: number): void {
    const index = buttons().findIndex((button) => button === document.activeElement);
    buttons()
        .at(index < 0 ? 0 : (index + step) % buttons().length)
        ?.focus();
}

dialog.onkeydown = (event) => {
    const step = { ArrowUp: -1, KeyW: -1, ArrowDown: 1, KeyS: 1 }[event.code];
    if (step) {
        moveFocus(step);
    } else if (event.repeat) {
        // The key that opened the dialog may still be down.
        event.preventDefault();
    }
};

// After a click on a switch, the keys are the game's again.
find("header").onpointerup = () => setTimeout(() => (isAsking() ? buttons()[0] : canvas)?.focus());

let stepBefore = 0;

/** Lets a gamepad drive the dialog. */
export function steerDialog(intents: IIntent[]): void {
    const step = Math.sign(intents.reduce((sum, { direction }) => sum - Math.round(direction.z), 0));
    if (step !== 0 && step !== stepBefore) {
        moveFocus(step);
    }
    stepBefore = step;
    if (intents.some(({ jump }) => jump)) {
        (buttons().find((button) => button === document.activeElement) ?? buttons()[0])?.click();
    }
}

// ---- Each player's display

export function createHud(index: number, color: string) {
    const hud = find(".hud", find<HTMLTemplateElement>("#hud").content).cloneNode(true) as HTMLElement;
    hud.style.setProperty("--player", color);
    find(".help", hud).textContent = `${keyHelp[index].all}\n${padHelp}`;
    find("#huds").append(hud);
    const write = (selector: string, text: string) => {
        if (find(selector, hud).textContent !== text) {
            find(selector, hud).textContent = text;
        }
    };
    return {
        show(view: { coins: number; place: string; prompt: string | undefined; isCovered: boolean; isHeld: boolean }) {
            write(".score b", `${view.coins} ${view.coins === 1 ? "coin" : "coins"}`);
            write(".score span", view.place);
            write(".prompt", view.prompt ? `${keyHelp[index].use}: ${view.prompt}` : "");
            hud.classList.toggle("covered", view.isCovered);
            // The library's corner notice needs the room.
            hud.classList.toggle("held", view.isHeld);
        },
        dispose: () => hud.remove(),
    };
}
