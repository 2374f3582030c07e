import type { IDisposable } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { check, checkChoice, checkNumber } from "../common/checks.js";
import type { Continuity } from "../plugin/continuity.js";
import { type IGameLink, linkOf } from "../plugin/link.js";
import { HeldNotices } from "./heldNotices.js";
import { ScreenHost } from "./host.js";
import { inset, type Painter, strip } from "./painter.js";
import { SavingNotice } from "./savingNotice.js";
import { Surface } from "./surface.js";
import { defaultTheme, type IScreenTheme, withDefaults } from "./theme.js";

/** The words of a `LoadingOverlay`. */
export interface ILoadingOverlayStrings {
    /** Default "Loading". */
    title: string;
    /** Under the bar while a save is read. */
    reading: string;
    /** Under the bar while a map is built. */
    openingMap: string;
    /** Under the bar while saved values are set. */
    restoring: string;
    /** Under the bar while players wait for their ground. */
    waitingForWorld: string;
    /** The corner notice of a held player, default "Loading…". */
    held: string;
    /** The corner notice while a save is written, default "Saving…". */
    saving: string;
    /** The corner notice after a save has failed, default "Not saved". */
    saveFailed: string;
}

/** Settings of a `LoadingOverlay`. */
export interface ILoadingOverlayOptions {
    /**
     * What is covered. "mapChanges": travel, new games and loads that open a map. "allLoads": also loads, retries
     * and rewinds that keep the map. Default: "mapChanges" while a map is open, and "allLoads" while none is,
     * as in a game without `maps`.
     */
    cover?: "mapChanges" | "allLoads";
    /** Whether the cover stays until the world is ready, default true. Otherwise it goes once the map has started. */
    waitForWorld?: boolean;
    /** The last part of the bar, which fills while players wait for their ground: 0 to 1, default 0.15. */
    worldShare?: number;
    /** Whether a held local player sees a notice in the corner of their view while there is no cover, default true. */
    showWhileHeld?: boolean;
    /** How long a hold lasts before its notice shows, in milliseconds, default 500. */
    heldDelayMs?: number;
    /** The holds that get the notice, default "load", "travel", "teleport" and "streaming", so not a cutscene's. */
    heldReasons?: readonly string[];
    /** Whether a corner notice shows while a save is written, and for five seconds after one fails; default true. */
    showWhileSaving?: boolean;
    /** Colours and font. */
    theme?: Partial<IScreenTheme>;
    /** Words. */
    strings?: Partial<ILoadingOverlayStrings>;
}

type Phase = Exclude<keyof ILoadingOverlayStrings, "title" | "held" | "saving" | "saveFailed">;

const defaultStrings: ILoadingOverlayStrings = {
    title: "Loading",
    reading: "Reading the save",
    openingMap: "Opening the map",
    restoring: "Putting everything back",
    waitingForWorld: "Waiting for the world",
    held: "Loading…",
    saving: "Saving…",
    saveFailed: "Not saved",
};

/** Where each phase starts and ends within the bar's first part. */
const spans = { reading: [0, 0.15], openingMap: [0.15, 0.85], restoring: [0.85, 1] } as const;

/** A phase that reports no progress advances with time, and is half done after this many milliseconds. */
const HalfCreepMs = 1500;

/** Reading a save changes nothing on the screen, so a read this quick gets no cover, which would only flash. */
const QuickReadMs = 250;

/** Covers the canvas while a map opens and until its world is ready, and shows holds and saves in a corner. */
export class LoadingOverlay implements IDisposable {
    private readonly _link: IGameLink;
    private readonly _host: ScreenHost;
    private readonly _surface: Surface;
    private readonly _notices: Nullable<HeldNotices>;
    private readonly _saving: Nullable<SavingNotice>;
    private readonly _strings: ILoadingOverlayStrings;
    private readonly _covers: ILoadingOverlayOptions["cover"];
    private readonly _waitsForWorld: boolean;
    private readonly _worldShare: number;
    /** What the latest load last reported; null once the world is ready. */
    private _reported: Nullable<{ phase: Phase; progress: number }> = null;
    /** More than one while a later load is being read. */
    private _loadCount = 0;
    /** How long loads have been running without a break. */
    private _loadMs = 0;
    private _seenBuilds: number;
    /** Null while there is no cover. */
    private _cover: Nullable<{ phase: Phase; phaseMs: number; progress: number }> = null;

    public constructor(
        private readonly _game: Continuity,
        options: ILoadingOverlayOptions = {},
    ) {
        const { cover, waitForWorld = true, worldShare = 0.15, showWhileHeld = true, showWhileSaving = true } = options;
        const { heldDelayMs = 500, heldReasons = ["load", "travel", "teleport", "streaming"] } = options;
        this._link = linkOf(_game);
        this._seenBuilds = this._link.buildCount;
        this._covers = cover === undefined ? cover : checkChoice("cover", cover, ["mapChanges", "allLoads"] as const);
        this._waitsForWorld = waitForWorld;
        this._worldShare = checkNumber("worldShare", worldShare, 0, 1);
        checkNumber("heldDelayMs", heldDelayMs);
        check(Array.isArray(heldReasons), "heldReasons", "a list of hold reasons", heldReasons);
        this._strings = withDefaults("strings", defaultStrings, options.strings);
        const theme = withDefaults("theme", defaultTheme, options.theme);

        const host = new ScreenHost(_game, { update: (ms) => this._update(ms), dispose: () => this.dispose() });
        this._host = host;
        this._surface = new Surface(host, { name: "LoadingOverlay", theme, isModal: true, paint: this._paint });
        const notice = { theme, text: this._strings.held, delayMs: heldDelayMs, reasons: heldReasons };
        this._notices = showWhileHeld ? new HeldNotices(host, notice) : null;
        this._saving = showWhileSaving ? new SavingNotice(_game, host, theme, this._strings) : null;

        host.listen(_game.saves.onLoadStartedObservable, () => {
            this._loadCount++;
            this._reported = { phase: "reading", progress: 0 };
        });
        host.listen(_game.saves.onLoadProgressObservable, (report) => (this._reported = report));
        host.listen(_game.saves.onLoadFinishedObservable, () => (this._loadCount = Math.max(0, this._loadCount - 1)));
    }

    /** @internal Marks it as no part of a `state` that holds it. */
    public get [Symbol.toStringTag](): string {
        return "LoadingOverlay";
    }

    /** Whether the last frame was covered. */
    public get isVisible(): boolean {
        return this._cover !== null;
    }

    /**
     * How full the bar was in the last frame, from 0 to 1; 0 with no cover. While a map's builder runs, it advances
     * with time.
     */
    public get progress(): number {
        return this._cover?.progress ?? 0;
    }

    /** Removes the overlay. Disposing the game does so too. */
    public dispose(): void {
        this._host.dispose();
        this._surface.hide();
        this._notices?.hide();
        this._saving?.hide();
        this._cover = null;
    }

    private _update(elapsedMs: number): void {
        this._loadMs = this._loadCount > 0 ? this._loadMs + elapsedMs : 0;
        const phase = this._findPhase();
        if (phase) {
            this._advance(phase, elapsedMs);
            this._surface.show();
        } else {
            this._cover = null;
            this._surface.hide();
        }
        this._notices?.update(elapsedMs, phase !== null);
        this._saving?.update(elapsedMs);
    }

    /** What the cover is waiting for; null when there is to be none. */
    private _findPhase(): Nullable<Phase> {
        const { isBuilding, isWaitingForServer, buildCount } = this._link;
        const hasOpenedMap = buildCount !== this._seenBuilds;
        this._seenBuilds = buildCount;
        const isLoading = this._loadCount > 0;
        const isWaiting = !this._game.world.isReady;
        if (!isWaiting && !isLoading) {
            this._reported = null;
        }
        const isDue = this._cover !== null || hasOpenedMap || this._coversLoad();
        if (isBuilding || isLoading) {
            // Travel and new games report nothing, and always open a map.
            const phase = isLoading ? this._reported!.phase : "openingMap";
            if (phase !== "waitingForWorld") {
                return isDue || phase === "openingMap" ? phase : null;
            }
        }
        return this._waitsForWorld && ((isDue && isWaiting) || isWaitingForServer) ? "waitingForWorld" : null;
    }

    /** Whether the load that is running, or that players still wait on, is covered even if it opens no map. */
    private _coversLoad(): boolean {
        const coversAll = this._covers ? this._covers === "allLoads" : this._game.world.map === null;
        const isQuickRead = this._reported?.phase === "reading" && this._loadMs < QuickReadMs;
        return coversAll && this._reported !== null && !isQuickRead;
    }

    private _advance(phase: Phase, elapsedMs: number): void {
        const before = this._cover;
        const phaseMs = before?.phase === phase ? before.phaseMs + elapsedMs : 0;
        const reported = this._reported?.phase === phase ? this._reported.progress : null;
        const creep = phaseMs / (phaseMs + HalfCreepMs);
        const firstPart = this._waitsForWorld ? 1 - this._worldShare : 1;
        const [from, to] = phase === "waitingForWorld" ? [firstPart, 1] : spans[phase].map((end) => end * firstPart);
        const share = phase === "waitingForWorld" ? (reported ?? creep) : Math.max(reported ?? 0, creep);
        // The bar goes back only when another load or travel takes over from one that was waiting.
        const isRestarted = before?.phase === "waitingForWorld" && phase !== "waitingForWorld";
        const progress = Math.max(isRestarted ? 0 : this.progress, from + (to - from) * share);
        if (before?.phase !== phase || Math.floor(progress * 100) !== Math.floor(before.progress * 100)) {
            this._surface.invalidate();
        }
        this._cover = { phase, phaseMs, progress };
    }

    private readonly _paint = (painter: Painter): void => {
        const area = inset(painter.centre(432, 120), 16, 0);
        const detail = { color: painter.theme.mutedText, align: "center" } as const;
        painter.box(painter.area, painter.theme.panel);
        painter.text(strip(area, 0, 48), this._strings.title, { size: 32, isBold: true, align: "center" });
        painter.bar(strip(area, 64, 10), this.progress);
        painter.text(strip(area, 88, 24), this._strings[this._cover?.phase ?? "reading"], detail);
    };
}
