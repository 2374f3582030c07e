import { Node } from "@babylonjs/core/node.js";
import { ButtonLine } from "@babylonjs/inspector";
import { createElement as h, Fragment, type ReactNode, useEffect, useState } from "react";
import { listen } from "../common/listen.js";
import { nextTaskAsync, runSlicedAsync } from "../format/steps.js";
import type { Continuity } from "../plugin/continuity.js";
import { describeHolds, describeIssues, describeNode, describeOwners, describeUnsaved } from "./facts.js";
import { type Row, Rows, usePolled } from "./parts.js";

/** Whether and how the Inspector's selected node is saved. */
export function NodeSection({ game, selected }: { game: Continuity; selected: object | null }): ReactNode {
    const rows = usePolled(() => (selected instanceof Node ? describeNode(game, selected) : []), [game, selected]);
    return h(Rows, { rows, empty: "Select a node in the scene explorer." });
}

/** What a save would hold, and leave out. That takes a whole save's work, so it is read only on a change or a click. */
export function GameSection({ game }: { game: Continuity }): ReactNode {
    const [version, setVersion] = useState(0);
    const [[owners, unsaved], setFacts] = useState<[owners?: Row[], unsaved?: Row[]]>([]);
    const refresh = (): void => setVersion((last) => last + 1);
    useEffect(() => {
        const listeners = [
            listen(game.saves.onSaveFinishedObservable, refresh),
            listen(game.saves.onLoadFinishedObservable, refresh),
        ];
        return () => listeners.forEach((listener) => listener.dispose());
    }, [game]);
    useEffect(() => {
        let isCurrent = true;
        // In tasks of their own, and the encoding in slices, so that the game stalls no longer than for a save.
        const readAsync = async (): Promise<void> => {
            await nextTaskAsync();
            const rows = await runSlicedAsync(describeOwners(game));
            await nextTaskAsync();
            if (isCurrent) {
                setFacts([rows, describeUnsaved(game)]);
            }
        };
        void readAsync();
        return () => void (isCurrent = false);
    }, [game, version]);
    return h(
        Fragment,
        null,
        h(ButtonLine, { label: "Refresh", onClick: refresh }),
        unsaved && h(Rows, { rows: unsaved, empty: "validate() finds nothing wrong." }),
        owners && h(Rows, { rows: owners }),
    );
}

/** Who is held, and for what. */
export function HoldsSection({ game }: { game: Continuity }): ReactNode {
    return h(Rows, { rows: usePolled(() => describeHolds(game), [game]), empty: "No player is held." });
}

/** The game's latest issues. */
export function IssuesSection({ game }: { game: Continuity }): ReactNode {
    return h(Rows, { rows: usePolled(() => describeIssues(game), [game]), empty: "None so far." });
}
