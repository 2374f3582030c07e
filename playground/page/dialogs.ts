// The page's own messages and dialogs. None of it concerns the library.
import { canvas, find } from "./html.js";
import type { IIntent } from "./input.js";

let messageTimer = 0;

/** Shows a line for a few seconds. */
export function say(text: string): void {
    if (find("#message").textContent !== text) {
        find("#message").textContent = text;
    }
    clearTimeout(messageTimer);
    messageTimer = window.setTimeout(() => (find("#message").textContent = ""), 4500);
}

/** Keeps the notices off the screens. `isCovered` says for each player, from the left, whether one fills their part. */
export function placeNotices(isCovered: readonly boolean[]): void {
    const notices = find("#notices");
    notices.hidden = isCovered.every(Boolean);
    notices.style.left = isCovered[0] ? "50%" : "";
    notices.style.right = isCovered[1] ? "50%" : "";
}

const dialog = find("#dialog");
/** The button that last had the focus. */
let selected: HTMLButtonElement | undefined;
const buttons = () => [...dialog.querySelectorAll("button")];

export const isAsking = () => !dialog.hidden;

/** Shows a dialog, and resolves to the label that is chosen. `details` gives a button a second line. */
export function askAsync<T extends string>(
    title: string,
    text: string,
    labels: readonly T[],
    first = labels[0],
    details: Partial<Record<T, string>> = {},
): Promise<T> {
    find("h1", dialog).textContent = title;
    find("p", dialog).textContent = text;
    dialog.hidden = false;
    return new Promise((resolve) => {
        const createButton = (label: T) => {
            const button = document.createElement("button");
            button.textContent = button.ariaLabel = label;
            button.appendChild(document.createElement("small")).textContent = button.ariaDescription =
                details[label] ?? "";
            button.onfocus = () => (selected = button);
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

/** Presses a button of the dialog, if it has one with this label. */
export function choose(label: string): void {
    buttons()
        .find(({ ariaLabel }) => ariaLabel === label)
        ?.click();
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

// A click beside the dialog leaves its selection as it was. After one on a switch, the keys are the game's again.
document.body.onpointerup = ({ target }) =>
    setTimeout(() => (isAsking() ? selected : find("header").contains(target as Node) ? canvas : null)?.focus());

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
