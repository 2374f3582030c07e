/** The page that covers the game until the player starts it. */
export class TitleScreen {
    private readonly element = document.getElementById("title")!;

    get isOpen(): boolean {
        return !this.element.hidden;
    }

    addButton(label: string, onClick: () => void): void {
        this.element.append(Object.assign(document.createElement("button"), { textContent: label, onclick: onClick }));
    }

    hide(): void {
        this.element.hidden = true;
    }
}

/** The score, and a line for messages. */
export class Hud {
    showScore(text: string): void {
        document.getElementById("score")!.textContent = text;
    }

    say(text: string): void {
        const line = document.getElementById("message")!;
        line.textContent = text;
        line.animate({ opacity: [1, 0] }, { delay: 5000, duration: 200, fill: "both" });
    }
}
