// Babylon's Inspector with the library's pane. The page downloads this module when the key is first pressed.
// The Inspector shows a mesh's occlusion settings, but does not import them.
import "@babylonjs/core/Engines/AbstractEngine/abstractEngine.query.js";
import { ShowInspector } from "@babylonjs/inspector";
import type { Continuity } from "babylon-continuity";
import { ContinuityPane } from "babylon-continuity/devtools";
import { find } from "./html.js";

let inspector: ReturnType<typeof ShowInspector> | undefined;

export async function toggleInspectorAsync(game: Continuity): Promise<void> {
    if (inspector?.isDisposed === false) {
        return inspector.dispose();
    }
    const options = { layoutMode: "overlay", containerElement: find("main"), disableTeachingMoments: true } as const;
    inspector = ShowInspector(game.scene, { ...options, serviceDefinitions: [ContinuityPane] });
}
