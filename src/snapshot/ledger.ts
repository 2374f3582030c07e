import type { IRecord, ISection } from "../common/records.js";
import type { Steps } from "../format/steps.js";
import { factsOf, type OwnerFacts } from "./facts.js";
import { has, type Parts } from "./parts.js";

/** One owner's standing records, by id. */
export interface IStanding {
    facts: OwnerFacts;
    readonly records: Map<string, IRecord>;
}

/** The record that decides whether a spawn exists. */
export function rootOf({ facts, records }: IStanding): IRecord | undefined {
    return facts.root === undefined ? undefined : records.get(facts.root);
}

// Sections' records by id, made ahead of a load. The ledger takes each for its own.
const indexes = new WeakMap<ISection, Map<string, IRecord>>();

/** Does beforehand, in steps, the part of `Ledger.put` that need not be in the frame that applies a load. */
export function* indexAhead(sections: readonly ISection[]): Steps {
    for (const section of sections.filter(({ records }) => records.length > 100)) {
        const index = new Map<string, IRecord>();
        for (const record of section.records) {
            if (index.set(record.id, record).size % 1000 === 0) {
                yield;
            }
        }
        indexes.set(section, index);
    }
}

/** The records that stand until they are applied: of left maps, unloaded cells, and whatever is not there yet. */
export class Ledger {
    /** By section key. */
    public readonly sections = new Map<string, IStanding>();

    public get(key: string, id: string): IRecord | undefined {
        return this.sections.get(key)?.records.get(id);
    }

    /** Removes a record, to apply it. */
    public take(key: string, id: string): IRecord | undefined {
        const standing = this.sections.get(key);
        const record = standing?.records.get(id);
        if (standing?.records.delete(id) && standing.records.size === 0) {
            this.sections.delete(key);
        }
        return record;
    }

    /** `take` for many different records, which go at `end`: a section that is taken whole goes in one step. */
    public takeMany(): { take: Ledger["take"]; end(): void } {
        const taken = new Map<string, IRecord[]>();
        return {
            take: (key, id) => {
                const record = this.get(key, id);
                if (record) {
                    (taken.get(key) ?? taken.set(key, []).get(key)!).push(record);
                }
                return record;
            },
            end: () =>
                taken.forEach((records, key) => {
                    if (records.length === this.sections.get(key)?.records.size) {
                        this.sections.delete(key);
                    } else {
                        records.forEach(({ id }) => this.take(key, id));
                    }
                }),
        };
    }

    /** Adds a section's records over those that stand, and takes its facts. */
    public put(section: ISection): void {
        const standing = this.sections.get(section.key)?.records;
        const index = standing ? undefined : indexes.get(section);
        const records = standing ?? index ?? new Map<string, IRecord>();
        indexes.delete(section);
        for (const record of index ? [] : section.records) {
            records.set(record.id, record);
        }
        this.sections.set(section.key, { facts: factsOf(section), records });
    }

    /** Replaces what stands of `parts` by `sections`, which hold only those parts. */
    public replace(parts: Parts, sections: readonly ISection[]): void {
        const incoming = new Set(sections.map(({ key }) => key));
        for (const [key, standing] of this.sections) {
            const root = rootOf(standing);
            if (!parts || (root && has(parts, root.part) && !incoming.has(key))) {
                this.sections.delete(key);
                continue;
            }
            standing.records.forEach(({ id, part }) => has(parts, part) && standing.records.delete(id));
            if (standing.facts.kind === "map" && has(parts, "world")) {
                standing.facts = { ...standing.facts, isWhole: false, isKeptWhole: false };
            } else if (standing.facts.kind !== "map" && standing.records.size === 0) {
                this.sections.delete(key);
            }
        }
        for (const section of sections) {
            // A map's or cell's facts are part of the world, and a spawn's go with its root.
            const { kind, root } = factsOf(section);
            const bringsFacts = kind === "spawn" ? section.records.some(({ id }) => id === root) : has(parts, "world");
            const kept = bringsFacts ? undefined : this.sections.get(section.key)?.facts;
            this.put(kept ? { ...section, owner: kept } : section);
        }
    }

    /** What stands, as a save holds it. */
    public toSections(): ISection[] {
        return Array.from(this.sections, ([key, { facts, records }]) => ({
            key,
            owner: facts,
            records: [...records.values()],
        }));
    }
}
