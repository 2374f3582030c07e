import type { ISection } from "../common/records.js";
import { contentOf, decode } from "./chunks.js";
import type { Steps } from "./steps.js";

/** Decodes these sections' records, so that using them later takes no time. Throws "damaged" for a malformed chunk. */
export function* decodeAhead(sections: Iterable<ISection>): Steps {
    for (const section of sections) {
        const content = contentOf(section);
        if (!content.records) {
            yield* decode(content);
            yield;
        }
    }
}
