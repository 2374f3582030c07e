import { ButtonLine } from "@babylonjs/inspector";
import { createElement as h, Fragment, type ReactNode, useState } from "react";
import type { Result } from "../common/result.js";
import type { IDifference } from "../inspect/diffSaves.js";
import { FindUnsavedAsync } from "../inspect/findUnsaved.js";
import type { Continuity } from "../plugin/continuity.js";
import { Differences } from "./parts.js";

interface ICheck {
    readonly result: Promise<Result<{ differences: IDifference[] }>>;
    /** Ends the stretch of play. */
    end(): void;
}

/** Each game's check that waits for play to end. It outlasts the pane, which may be closed to make room for playing. */
const checks = new WeakMap<Continuity, ICheck>();

/** Runs the checker around a stretch of play. */
export function CheckerSection({ game }: { game: Continuity }): ReactNode {
    const [isPlaying, setIsPlaying] = useState(checks.has(game));
    const [result, setResult] = useState<Awaited<ICheck["result"]>>();
    const showAsync = async (check: ICheck): Promise<void> => {
        setResult(await check.result);
        checks.delete(game);
        setIsPlaying(false);
    };
    const start = (): void => {
        let end = (): void => {};
        const play = new Promise<void>((resolve) => (end = resolve));
        const check = { result: FindUnsavedAsync(game, () => play), end };
        checks.set(game, check);
        setResult(undefined);
        setIsPlaying(true);
        // It ends at once if the game cannot be saved.
        void showAsync(check);
    };
    const endAsync = async (): Promise<void> => {
        const check = checks.get(game);
        check?.end();
        return check ? showAsync(check) : setIsPlaying(false);
    };
    const button = isPlaying
        ? { label: "Load, and show what did not come back", onClick: endAsync }
        : { label: "Save in memory, then play", onClick: start };
    return h(Fragment, null, h(ButtonLine, button), result && h(Differences, { result }));
}
