import { messageOf, type Report } from "../common/issues.js";
import { notify } from "../common/notify.js";
import { Failure } from "../common/result.js";
import { writeView } from "../motion/view.js";
import { has, isPlayerIdsOnly } from "../state/parts.js";
import { afterModelWaits } from "../values/modelLoads.js";
import { type BuildReason, TransitionRules } from "../world/transitionRules.js";
import { type IDestination, WorldTransition } from "../world/worldTransition.js";
import type { IFlowContext, LoadPhase } from "./context.js";

/** One load, retry, rewind, travel, new game or quit. They differ only in this. */
export interface IPlan<T extends object = object> extends IDestination {
    /** Chooses its `TransitionRules`. The map's builder is told it, and `entry`. */
    readonly reason: BuildReason;
    readonly entry?: unknown;
    /** The New Game+ cycle on arrival, if it changes. */
    readonly cycle?: number;
    /** The slot that a load's events name. */
    readonly slot?: string;
    /** A quit opens a backdrop at most, so without one no map starts. */
    readonly isQuit?: boolean;
    /** Called once the map has its state, before it starts. Returns the fields of the call's result. */
    onApplied(): T;
}

/** What a transition needs of its request. */
export interface ITransitionRequest {
    /** False once a later request has replaced it. */
    isWanted(): boolean;
    /** From here it runs to its end in one step, and cannot be replaced. */
    onApplying(): void;
    /** From here the game may save. */
    onStarting(): void;
    succeed(fields: object): void;
}

/** Takes the game from one state to another. Rejects when the map fails to open. */
export async function runTransitionAsync(
    context: IFlowContext,
    plan: IPlan,
    request: ITransitionRequest,
    report: Report,
): Promise<void> {
    const { worldParts, settings, events, playthrough, thumbnails } = context;
    const rules = TransitionRules[plan.reason];
    const world = new WorldTransition(worldParts, worldParts.later!, context.world, plan, rules, report);
    const { reason, entry, replacement, slot = null, cycle = playthrough.cycle } = plan;
    const isFirstMap = settings.maps.size > 0 && worldParts.maps.buildCount === 0;
    const progress = (phase: LoadPhase, value: number): unknown =>
        rules.reportsProgress && notify(events.loadProgress, { phase, progress: value }, context.report);

    const models = world.awaitModelsOfPlay();
    if (models) {
        await models;
        if (!request.isWanted()) {
            return;
        }
    }
    const isBuilt = world.leave();
    if (isBuilt) {
        thumbnails.onMapChanged();
        progress("openingMap", 0);
        if (rules.replacesFirst) {
            world.replace();
            world.apply();
        }
        if (request.isWanted()) {
            await world
                .buildAsync(
                    (map, given) => settings.maps.get(map)!.build({ ...given, reason, entry, newGamePlusCycle: cycle }),
                    (map) => settings.maps.get(map)!.name,
                )
                .catch((error: unknown) => {
                    throw new Failure(
                        "travelFailed",
                        `The map "${plan.map ?? worldParts.maps.lastOpened}" failed to open: ${messageOf(error)}`,
                    );
                });
        }
        if (!request.isWanted()) {
            return;
        }
    }

    request.onApplying();
    if (isBuilt || plan.map !== undefined) {
        // Also when a load keeps the map: a picture from before it shows another game.
        thumbnails.onMapChanged();
    }
    playthrough.cycle = cycle;
    progress("restoring", 0);
    if (replacement && !(isBuilt && rules.replacesFirst)) {
        world.replace();
    }
    let fields = {};
    world.apply((isFirstVisit) => {
        if (context.isDisposed) {
            return;
        }
        fields = plan.onApplied();
        progress("restoring", 1);
        const parts = replacement && isPlayerIdsOnly(replacement.parts) ? replacement.parts : null;
        const players = [...worldParts.players].filter(({ id }) => has(parts, "players", id));
        if (!rules.restoresPoses) {
            players.forEach(({ camera }) => camera && writeView(camera, undefined));
        }
        if (rules.holdsOnFirstMap || !isFirstMap) {
            worldParts.readiness.begin(rules.wait, slot, players);
        }
        request.onStarting();
        if (plan.isQuit ? plan.map !== null : isBuilt || rules.alwaysStarts) {
            const { map, scene } = worldParts.maps;
            notify(events.mapStarted, { map, scene, isFirstVisit: isFirstVisit && !plan.isQuit }, context.report);
        }
    });
    const instances = afterModelWaits(worldParts.maps.scene);
    if (instances) {
        await instances;
    }
    request.succeed(fields);
}
