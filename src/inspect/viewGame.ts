import { failWith, type Result } from "../common/result.js";
import { Call } from "../flows/call.js";
import { captureWhole } from "../flows/save.js";
import { encodeSave } from "../format/saveFile.js";
import { runNow } from "../format/steps.js";
import type { Continuity } from "../plugin/continuity.js";
import { runtimeOf } from "../plugin/link.js";
import { type ISaveView, readSave } from "./readSave.js";

/**
 * What a save would hold now, with nothing written and no picture, as `ReadSaveAsync` would give it. It fails where a
 * save would be refused, and has the issues that a save would have.
 */
export function ViewGame(game: Continuity): Result<{ save: ISaveView }> {
    let call: Call | undefined;
    try {
        const runtime = runtimeOf(game);
        call = new Call(runtime);
        // Through the file's bytes, so that the view cannot differ from that of a stored save.
        const bytes = runNow(encodeSave(captureWhole(runtime, call, true), null));
        return call.succeed({ save: runNow(readSave(bytes)) });
    } catch (error) {
        return call?.fail(error) ?? failWith(error);
    }
}
