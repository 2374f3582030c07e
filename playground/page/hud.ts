// One player's coins, place, prompt and help, as HTML over that player's part of the canvas.
import { find } from "./html.js";
import { hasGamepad, keyHelp, padHelp } from "./input.js";
import { settings } from "./switches.js";
import { isTouchScreen } from "./touch.js";

/** A line of help that wraps between its items, and never inside one. */
const helpLine = (items: string[]) => items.map((item) => item.replaceAll(" ", "\u00a0")).join("\u00a0· ");

export function createHud(index: number, color: string) {
    const hud = find(".hud", find<HTMLTemplateElement>("#hud").content).cloneNode(true) as HTMLElement;
    hud.style.setProperty("--player", color);
    // On a server a player can only move and jump.
    const help = [keyHelp[index].all, padHelp].map((items) => helpLine(settings.server ? items.slice(0, 2) : items));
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
            write(".prompt", view.prompt ? `${isTouchScreen() ? "Use" : keyHelp[index].use}: ${view.prompt}` : "");
            write(".help", isTouchScreen() ? "" : hasGamepad() ? help.join("\n") : help[0]);
            hud.classList.toggle("covered", view.isCovered);
            // The library's corner notice needs the room.
            hud.classList.toggle("held", view.isHeld);
        },
        dispose: () => hud.remove(),
    };
}
