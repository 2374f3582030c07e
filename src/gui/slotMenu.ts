import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { MaxNameLength } from "../common/checks.js";
import { guard } from "../common/notify.js";
import { type Failed, failWith, type Result } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import type { IThumbnailHold } from "../pictures/thumbnailHold.js";
import type { Player } from "../players/player.js";
import type { Continuity } from "../plugin/continuity.js";
import { bind, type IBindings, type IMenuControls, type MenuCommand } from "./controls.js";
import type { ScreenHost } from "./host.js";
import { MenuInput } from "./menuInput.js";
import { NameDialog } from "./nameDialog.js";
import type { Painter } from "./painter.js";
import {
    chooseFile,
    downloadSlotAsync,
    firstFreeName,
    importFileAsync,
    numbered,
    writeNewSlotAsync,
} from "./slotFiles.js";
import { SlotPictures } from "./slotPictures.js";
import { type SlotAction, type SlotButton, type SlotRow, SlotState } from "./slotState.js";
import type { ISlotScreenStrings } from "./slotStrings.js";
import { paintSlots } from "./slotView.js";
import { Surface } from "./surface.js";
import type { IScreenTheme } from "./theme.js";

/** A `SlotScreen`'s options, checked and with their defaults. */
export interface ISlotSettings {
    player: Player | undefined;
    actions: readonly SlotAction[];
    controls: IMenuControls;
    theme: IScreenTheme;
    strings: ISlotScreenStrings;
}

/** One opening of a slot screen. All that it holds goes when it closes, and a call that ends later changes nothing. */
export class SlotMenu {
    private readonly _state: SlotState;
    private readonly _surface: Surface;
    private readonly _input: MenuInput;
    private readonly _pictures = new SlotPictures(() => this._surface.invalidate());
    private readonly _hold: Nullable<IThumbnailHold>;
    private _locks: IDisposable[] = [];
    private _nameDialog: Nullable<NameDialog> = null;
    private _listingCount = 0;
    private _isClosed = false;

    public constructor(
        private readonly _game: Continuity,
        private readonly _host: ScreenHost,
        private readonly _settings: ISlotSettings,
        private readonly _close: () => void,
    ) {
        const { player, actions, controls, theme } = _settings;
        const getBindings = (): IBindings => {
            const locals = _host.localPlayers;
            return player ? bind(locals.indexOf(player), locals.length, controls) : bind(0, 1, controls);
        };
        this._state = new SlotState(actions, _game.saves.run !== null);
        this._hold = actions.includes("save") ? _game.thumbnails.captureHold(player) : null;
        this._input = new MenuInput(_host.scene.getEngine(), getBindings, (command) => this._obey(command));
        this._input.keepsFocus = true;
        this._surface = new Surface(_host, {
            name: player ? `SlotScreen ${player.id}` : "SlotScreen",
            theme,
            isModal: true,
            getCamera: () => player?.camera,
            paint: (painter) => this._paint(painter),
            scroll: (rows) => rows !== 0 && !this._state.question && this._change(() => this._state.scroll(rows)),
        });
        this.followPlayers();
        void this.refreshAsync();
    }

    /** Locks the move input of the players that it is for, and names the keys that they have now. */
    public followPlayers(): void {
        const { player } = this._settings;
        const oldLocks = this._locks;
        this._locks = (player ? [player] : this._host.localPlayers).map((each) => each.lockMoveInput());
        oldLocks.forEach((lock) => lock.dispose());
        this._surface.invalidate();
    }

    public update(elapsedMs: number): void {
        this._input.poll(elapsedMs);
        if (!this._isClosed) {
            this._surface.show();
            this._nameDialog?.place();
        }
    }

    /** Lists the slots again, and selects `slot` if given. */
    public async refreshAsync(slot?: string): Promise<void> {
        const listing = ++this._listingCount;
        const result = await this._game.saves.listAsync();
        if (!result.ok) {
            this._showFailure(result);
        } else if (listing === this._listingCount || slot !== undefined) {
            this._change(() => this._state.setSlots(result.slots, slot));
        }
    }

    public dispose(): void {
        this._isClosed = true;
        this._surface.hide();
        this._nameDialog?.dispose();
        this._hold?.release();
        [this._input, this._pictures, ...this._locks].forEach((part) => part.dispose());
    }

    private _change(change: () => void): void {
        guard("A function in a screen's strings", change, this._host.report);
        this._surface.invalidate();
    }

    private _obey(command: MenuCommand): void {
        const state = this._state;
        this._surface.invalidate();
        if (this._nameDialog) {
            return this._nameDialog.obey(command);
        }
        if (command === "back") {
            return state.question ? this._answer(false) : this._close();
        }
        if (command === "confirm") {
            return state.question
                ? this._answer(state.question.isYesSelected)
                : this._press(state.buttons[state.buttonIndex]);
        }
        state.move(command);
    }

    private _press(button: SlotButton | undefined): void {
        const state = this._state;
        const { saves } = this._game;
        const { strings } = this._settings;
        const slot = state.row?.slot ?? "";
        if (state.isWorking || this._nameDialog || !button) {
            return;
        }
        state.buttonIndex = state.buttons.indexOf(button);
        if (button === "delete" || button === "overwrite") {
            this._change(() => (state.question = { action: button, slot, isYesSelected: false }));
        } else if (button === "save") {
            void this._runAsync(button, slot, () =>
                writeNewSlotAsync(saves, strings.newSlotName, (name) => this._saveAsync(name)),
            );
        } else if (button === "saveAs") {
            const save = (name: string): Promise<Result> =>
                writeNewSlotAsync(saves, numbered(name), (free) => this._saveAsync(free));
            this._askName("save", slot, (name) => this._runAsync("save", name, () => save(name)));
        } else if (button === "rename") {
            this._askName(
                button,
                slot,
                (name) => name !== slot && this._runAsync(button, name, () => saves.renameAsync(slot, name)),
            );
        } else if (button === "load") {
            void this._runAsync(button, slot, () => saves.loadAsync(slot));
        } else if (button === "export") {
            void this._runAsync(button, slot, () => downloadSlotAsync(saves, slot, strings.fileName(slot)));
        } else if (button === "import") {
            const store = (file: File): unknown => this._runAsync(button, slot, () => importFileAsync(saves, file));
            if (!chooseFile(this._host.scene.getEngine().getHostDocument(), store)) {
                this._change(() => (state.message = { text: strings.noFileDialog, isFailure: true }));
            }
        }
    }

    /** Asks for a name that is free, or is that of `slot`. */
    private _askName(action: "save" | "rename", slot: string, use: (name: string) => unknown): void {
        const { theme, strings, player } = this._settings;
        const engine = this._host.scene.getEngine();
        const getPlace = (): { x: number; y: number; width: number } => {
            const canvas = engine.getRenderingCanvasClientRect()!;
            const { x = 0, y = 0, width = 1, height = 1 } = player?.camera?.viewport ?? {};
            const top = canvas.top + (1 - y - height) * canvas.height;
            return { x: canvas.left + (x + width / 2) * canvas.width, y: top, width: width * canvas.width };
        };
        const findProblem = (name: string): string | undefined => {
            if (name === "" || [...name].length > MaxNameLength) {
                return strings.badName;
            }
            return name !== slot && this._takenNames().has(name) ? strings.nameTaken : undefined;
        };
        this._change(() => {
            this._nameDialog = new NameDialog(engine.getHostDocument()!, {
                theme,
                words: { title: strings.namePrompt, accept: strings[action], cancel: strings.cancel },
                name: slot || firstFreeName(this._takenNames(), strings.newSlotName),
                isKeyboardShared: player !== undefined && this._host.localPlayers.length > 1,
                getPlace,
                findProblem,
                onEnd: (name) => {
                    this._change(() => (this._nameDialog = null));
                    if (name !== null) {
                        use(name);
                    }
                },
            });
        });
    }

    private _takenNames(): Set<string> {
        return new Set(this._state.slots?.map(({ slot }) => slot));
    }

    private _answer(isYes: boolean): void {
        const { action, slot } = this._state.question!;
        this._change(() => (this._state.question = null));
        if (isYes) {
            const call = (): Promise<Result> =>
                action === "delete" ? this._game.saves.deleteAsync(slot) : this._saveAsync(slot);
            void this._runAsync(action, slot, call);
        }
    }

    private _saveAsync(slot: string): Promise<Result<{ info: ISlotInfo }>> {
        return this._game.saves.saveAsync(slot, { thumbnail: this._hold ?? undefined });
    }

    /** Makes one call at a time, and says how it went. */
    private async _runAsync(
        button: Exclude<SlotButton, "saveAs">,
        slot: string,
        call: () => Promise<Result<{ info?: ISlotInfo }>>,
    ): Promise<void> {
        const state = this._state;
        this._change(() => (state.isWorking = true));
        // The game's own strings can throw.
        const result = await Promise.resolve().then(call).catch(failWith);
        // A successful load has already closed the menu.
        if (this._isClosed) {
            return;
        }
        const name = (result.ok && result.info?.slot) || slot;
        // A new save is not selected: its Load would be where Save was, and a double click would load it.
        await this.refreshAsync(result.ok && (button === "import" || button === "rename") ? name : undefined);
        state.isWorking = false;
        if (!result.ok) {
            this._showFailure(result);
        } else if (button !== "load") {
            const { strings } = this._settings;
            this._change(() => {
                const text = button === "rename" ? strings.renamed(name) : strings.done(button, name);
                state.message = { text, isFailure: false };
            });
        }
    }

    private _showFailure({ status, message }: Failed): void {
        const { failed } = this._settings.strings;
        this._change(() => (this._state.message = { text: failed(status, message), isFailure: true }));
    }

    private _pictureOf(row: SlotRow): Nullable<ImageBitmap> | undefined {
        const hold = this._hold;
        if (!row) {
            return hold && this._pictures.get("held", () => hold.readAsync());
        }
        const key = JSON.stringify([row.slot, row.savedAt, row.byteLength]);
        return row.hasThumbnail ? this._pictures.get(key, () => this._game.thumbnails.readAsync(row.slot)) : null;
    }

    private _paint(painter: Painter): void {
        const { strings } = this._settings;
        const { saves } = this._game;
        const nextSlot = this._state.slots && firstFreeName(this._takenNames(), strings.newSlotName);
        const [confirmKey, backKey] = [this._input.codeOf("confirm"), this._input.codeOf("back")];
        paintSlots(painter, {
            state: this._state,
            strings,
            hint: confirmKey && backKey ? strings.hint(strings.keyName(confirmKey), strings.keyName(backKey)) : "",
            isDimmed: this._nameDialog !== null,
            next: { slot: saves.run ?? nextSlot ?? "", place: saves.location ?? this._game.world.map ?? "" },
            pictureOf: (row) => this._pictureOf(row),
            change: (change) => this._change(change),
            press: (button) => this._press(button),
            answer: (isYes) => this._answer(isYes),
            close: this._close,
        });
    }
}
