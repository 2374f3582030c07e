import { Observable } from "@babylonjs/core/Misc/observable.js";
import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkChoice } from "../common/checks.js";
import { notify } from "../common/notify.js";
import type { Player } from "../players/player.js";
import type { Continuity } from "../plugin/continuity.js";
import { linkOf } from "../plugin/link.js";
import { checkControls, type IMenuControls } from "./controls.js";
import { ScreenHost } from "./host.js";
import { openSlotScreens } from "./openSlotScreens.js";
import { type ISlotSettings, SlotMenu } from "./slotMenu.js";
import type { SlotAction } from "./slotState.js";
import { defaultSlotStrings, type ISlotScreenStrings } from "./slotStrings.js";
import { defaultTheme, type IScreenTheme, withDefaults } from "./theme.js";

/** Settings of a `SlotScreen`. */
export interface ISlotScreenOptions {
    /**
     * The local player whose screen it is: it opens in that player's viewport, locks that player's move input and
     * saves that player's picture. Default: it fills the canvas and locks every local player.
     */
    player?: Player;
    /**
     * What it offers, default all. A title screen might offer `["load", "delete", "import"]`.
     *
     * Save takes the first free name of "Save 1" and up. Save as… asks for a name, though not during a run. Overwrite
     * replaces a manual slot, and like Delete asks first. Export downloads `<name>.save`. Import stores a file in a new
     * slot named after it, with "(2)" if that is taken. A failure shows under the buttons.
     *
     * A name is typed into an HTML dialog, so that a phone's keyboard, input methods and pasting work. It is trimmed,
     * and refused if taken. On a gamepad, A accepts and B cancels.
     */
    actions?: readonly SlotAction[];
    /** Keys and gamepad. */
    controls?: IMenuControls;
    /** Colours and font. */
    theme?: Partial<IScreenTheme>;
    /** Words. */
    strings?: Partial<ISlotScreenStrings>;
}

const allActions: readonly SlotAction[] = ["save", "load", "delete", "export", "rename", "import"];

/** A menu to save, load, rename, delete, export and import, with each slot's picture. It starts closed. */
export class SlotScreen implements IDisposable {
    /** Fires when it has closed: by the player, by `close`, or because a load, travel or new game changed the world. */
    public readonly onClosedObservable = new Observable<void>();
    private readonly _settings: ISlotSettings;
    private readonly _host: ScreenHost;
    private _menu: Nullable<SlotMenu> = null;

    public constructor(
        private readonly _game: Continuity,
        options: ISlotScreenOptions = {},
    ) {
        const { player, actions = allActions } = options;
        linkOf(_game);
        const isOwn = player === undefined || (player?.isLocal && _game.players.get(player.id) === player);
        check(isOwn, "player", "a local player of this game", player);
        check(Array.isArray(actions), "actions", "a list", actions);
        this._settings = {
            player,
            actions: actions.map((action) => checkChoice("Each of actions", action, allActions)),
            controls: checkControls(options.controls),
            theme: withDefaults("theme", defaultTheme, options.theme),
            strings: withDefaults("strings", defaultSlotStrings, options.strings),
        };

        const host = new ScreenHost(_game, { update: (ms) => this._menu?.update(ms), dispose: () => this.dispose() });
        this._host = host;
        host.listen(_game.saves.onSlotsChangedObservable, () => void this._menu?.refreshAsync());
        // The picture that the menu holds is of a world that is gone.
        host.listen(_game.saves.onLoadFinishedObservable, ({ result }) => result.ok && this.close());
        host.listen(_game.world.onMapStartedObservable, () => this.close());
        host.listen(_game.players.onRemovedObservable, (removed) => removed === player && this.dispose());
        host.onPlayersChanged(() => this._menu?.followPlayers());
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "SlotScreen";
    }

    /** Whether it is showing. */
    public get isOpen(): boolean {
        return this._menu !== null;
    }

    /** Takes the picture for its saves, and shows. Does nothing when open or disposed. */
    public open(): void {
        if (!this._menu && !this._host.isDisposed) {
            this._menu = new SlotMenu(this._game, this._host, this._settings, () => this.close());
            openSlotScreens.set(this._game, (openSlotScreens.get(this._game) ?? 0) + 1);
        }
    }

    /** Hides it, and gives the player's input back. A save that has begun is still written. */
    public close(): void {
        const menu = this._menu;
        if (menu) {
            this._menu = null;
            openSlotScreens.set(this._game, openSlotScreens.get(this._game)! - 1);
            menu.dispose();
            notify(this.onClosedObservable, undefined, this._host.report);
        }
    }

    /** Opens it when closed, and closes it when open. */
    public toggle(): void {
        return this._menu ? this.close() : this.open();
    }

    /** Closes it for good. Disposing the game, or removing its player, does so too. */
    public dispose(): void {
        this._host.dispose();
        this.close();
        this.onClosedObservable.clear();
    }
}
