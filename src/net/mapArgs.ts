// A map's args on their way to a client. JSON would lose vectors, big integers and classes, so they are encoded as in
// a save, which also checks them on arrival.
import { DecodeBase64ToBinary, EncodeArrayBufferToBase64 } from "@babylonjs/core/Misc/stringTools.js";
import { hasValue, type IStoredValue } from "../common/records.js";
import { decodeFront, decodeProfileData, encodeProfileData } from "../format/saveFile.js";
import { runNow } from "../format/steps.js";
import { toTree } from "../values/markedTree.js";
import { NoValue } from "../values/storedData.js";
import { ArgsLengthPerMessage, MaxArgsLength } from "./limits.js";
import type { ToClientMessage } from "./messages.js";

/** The messages that announce a build of a map. Args past the limit are left out, which the client notices. */
export function mapMessages(map: string | null, build: string, args: IStoredValue): ToClientMessage[] {
    const bytes = hasValue(args) ? runNow(encodeProfileData([args.value, args.marks])) : new Uint8Array();
    const argsLength = 4 * Math.ceil(bytes.length / 3);
    const text = argsLength <= MaxArgsLength ? EncodeArrayBufferToBase64(bytes) : "";
    const messages: ToClientMessage[] = [];
    for (let start = 0; start < text.length; start += ArgsLengthPerMessage) {
        messages.push({ type: "args", text: text.slice(start, start + ArgsLengthPerMessage) });
    }
    return [...messages, { type: "map", map, build, argsLength }];
}

/** The args in the joined text of the "args" messages. Throws unless it is whole and well formed. */
export function decodeArgs(text: string, length: number): IStoredValue {
    if (text.length !== length) {
        throw new Error(
            `Its args take ${length} characters, of which ${text.length} came. The limit is ${MaxArgsLength}.`,
        );
    }
    if (text === "") {
        return NoValue;
    }
    const bytes = new Uint8Array(DecodeBase64ToBinary(text));
    const [value, marks] = runNow(decodeProfileData(bytes, runNow(decodeFront(bytes)))) as [unknown, unknown[]?];
    const args = marks === undefined ? { value } : { value, marks };
    // It throws for marks that do not fit the value.
    toTree(args);
    return args;
}
