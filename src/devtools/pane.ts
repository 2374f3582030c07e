import {
    Accordion,
    AccordionSection,
    type ISceneContext,
    type ISelectionService,
    type IShellService,
    MessageBar,
    SceneContextIdentity,
    SelectionServiceIdentity,
    type ServiceDefinition,
    ShellServiceIdentity,
    useObservableState,
} from "@babylonjs/inspector";
import { createElement as h, type ReactNode, useCallback, useEffect } from "react";
import { listen } from "../common/listen.js";
import { Continuity } from "../plugin/continuity.js";
import { CheckerSection } from "./checkerSection.js";
import { GameSection, HoldsSection, IssuesSection, NodeSection } from "./gameSections.js";
import { usePolled } from "./parts.js";
import { SlotsSection } from "./slotsSection.js";

const Key = "Continuity";

interface IServices {
    shell: IShellService;
    scenes: ISceneContext;
    selection: ISelectionService;
}

/**
 * A pane for Babylon's Inspector that shows what is saved, compares saves and runs the checker. Pass it to
 * `ShowInspector(scene, { serviceDefinitions: [ContinuityPane] })`. It reads the game only while it is showing.
 */
export const ContinuityPane: ServiceDefinition = {
    friendlyName: "Continuity",
    consumes: [ShellServiceIdentity, SceneContextIdentity, SelectionServiceIdentity],
    factory: (shell: IShellService, scenes: ISceneContext, selection: ISelectionService) =>
        shell.addSidePane({
            key: Key,
            title: "Continuity",
            icon: Icon,
            content: () => h(Pane, { shell, scenes, selection }),
            horizontalLocation: "right",
            verticalLocation: "top",
            order: 150,
            teachingMoment: false,
        }),
};

/** A bookmark. */
function Icon(): ReactNode {
    const path = h("path", {
        d: "M5.5 3.5h9v13L10 13l-4.5 3.5z",
        fill: "none",
        stroke: "currentColor",
        strokeLinejoin: "round",
    });
    return h("svg", { width: 20, height: 20, viewBox: "0 0 20 20" }, path);
}

function Pane({ shell, scenes, selection }: IServices): ReactNode {
    const game = usePolled(() => scenes.currentScene && Continuity.Get(scenes.currentScene), [scenes]);
    const readSelected = useCallback(() => selection.selectedEntity, [selection]);
    const selected = useObservableState(readSelected, selection.onSelectedEntityChanged);
    useEffect(() => {
        // Just after this event the Inspector turns to its properties, which would close the pane at each selection.
        const stay = (): void => queueMicrotask(() => shell.sidePanes.find(({ key }) => key === Key)?.select());
        const listener = listen(selection.onSelectedEntityChanged, stay);
        return () => listener.dispose();
    }, [shell, selection]);
    if (!game) {
        return h(MessageBar, { intent: "info", message: "This scene has no Continuity." });
    }
    const sections = {
        "Selected node": h(NodeSection, { game, selected }),
        Slots: h(SlotsSection, { game }),
        Checker: h(CheckerSection, { game }),
        Game: h(GameSection, { game }),
        Holds: h(HoldsSection, { game }),
        Issues: h(IssuesSection, { game }),
    };
    return h(Accordion, null, ...Object.entries(sections).map(([title, body]) => h(AccordionSection, { title }, body)));
}
