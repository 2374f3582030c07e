// Channels carry messages as JSON text. It keeps every id as it is, where UTF-8 would damage a name that was cut in
// the middle of an emoji, and its length can be checked before it is parsed.

/** The longest message as JSON text, in characters. The server cuts a long list of participants to fit. */
const MaxMessageLength = 32 * 1024;

/** A message as JSON text. */
export function encodeMessage(message: unknown): string {
    return JSON.stringify(message) ?? "null";
}

/** The message in what has arrived, or an `Error` that says why there is none. */
export function decodeMessage(data: unknown): unknown {
    if (typeof data !== "string") {
        return new Error("It is not text.");
    }
    if (data.length > MaxMessageLength) {
        return new Error(`It has ${data.length} characters; the limit is ${MaxMessageLength}.`);
    }
    try {
        return JSON.parse(data);
    } catch {
        return new Error("It is not JSON.");
    }
}
