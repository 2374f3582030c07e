// What pictures need of a scene's frame graph. Tasks are told apart by name, so that none of them is imported.
import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { FrameGraph } from "@babylonjs/core/FrameGraph/frameGraph.js";
import type { FrameGraphTask } from "@babylonjs/core/FrameGraph/frameGraphTask.js";
import type { Layer } from "@babylonjs/core/Layers/layer.js";
import { drawInNoTime } from "./engineAccess.js";
import { type IHiddenMenus, showsGui } from "./hiddenMenus.js";

type Task = FrameGraphTask & { camera?: Camera; viewport?: unknown; gui?: { layer: Layer; disablePicking: boolean } };

function enabledTasksOf(graph: FrameGraph): Task[] {
    return graph.tasks.filter((task) => !task.disabled);
}

/** The cameras whose views the graph draws, in order. */
export function camerasOf(graph: FrameGraph): Camera[] {
    const renderers = enabledTasksOf(graph).filter((task) => task.getClassName() === "FrameGraphObjectRendererTask");
    return [...new Set(renderers.map(({ camera }) => camera!))];
}

/** Whether a task copies a texture to a viewport of its own, so that a camera's viewport no longer says where it is. */
export function movesViews(graph: FrameGraph): boolean {
    return enabledTasksOf(graph).some(({ viewport }) => viewport);
}

/** Whether the graph is being built, or has an effect that is compiling. Meshes and GUIs that are loading do not count. */
export function isGraphCompiling(graph: FrameGraph): boolean {
    const isEffect = (task: Task): boolean => !task.gui && !("objectList" in task || "objectRenderer" in task);
    return graph.pausedExecution || enabledTasksOf(graph).some((task) => isEffect(task) && !task.isReady());
}

/** Keeps a graph's GUI tasks out of one frame. Call it before the graph executes. */
export function hideGraphMenus(graph: FrameGraph, isKept: (layer: Layer) => boolean): IHiddenMenus {
    const menus = enabledTasksOf(graph)
        .filter(({ gui }) => gui && showsGui(gui.layer) && !isKept(gui.layer))
        .map((task) => ({ task, disablePicking: task.gui!.disablePicking }));
    menus.forEach(({ task }) => (task.disabled = true));

    const unhide = (): void =>
        menus.splice(0).forEach(({ task, disablePicking }) => {
            task.disabled = false;
            // Enabling the task overwrites this.
            task.gui!.disablePicking = disablePicking;
        });
    return {
        unhide,
        restoreScreen: () => {
            if (menus.length > 0) {
                unhide();
                drawInNoTime(graph.scene, () => graph.execute());
            }
        },
    };
}
