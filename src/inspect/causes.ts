import type { AnimationGroup } from "@babylonjs/core/Animations/animationGroup.js";
import { Node } from "@babylonjs/core/node.js";
import { groupNames } from "../aspects/nameGroups.js";
import type { IFinding } from "./findings.js";
import { withoutNumbers } from "./names.js";

/** Up to this many differences of one cause stay rows of their own. */
const MaxRows = 3;

/** Knows which findings of one check follow from another, or from the same line that the game lacks. */
export class Causes {
    /** The animation groups that did not come back, by what they move. */
    private readonly _groups = new Map<unknown, AnimationGroup>();
    /** The lists and fields of watched objects that did not come back. */
    private readonly _lists: Set<string>;
    private readonly _groupOfName: (name: string) => string;

    /** `_holders` says where the watched objects hold nodes. */
    public constructor(
        findings: readonly IFinding[],
        private readonly _holders: ReadonlyMap<Node, string>,
    ) {
        const groups = findings.filter(({ subject }) => subject.kind === "animationGroup");
        for (const group of new Set(groups.map(({ subject }) => subject.object as AnimationGroup))) {
            [group, ...group.targetedAnimations.map(({ target }) => target)].forEach((each) =>
                this._groups.set(each, group),
            );
        }
        this._groupOfName = groupNames(findings.map(({ subject }) => subject.id.split("/")[0]));
        const watched = findings.filter(({ subject }) => subject.kind === "watched");
        this._lists = new Set(watched.map(({ subject, mismatch }) => listOf(subject.id + mismatch[0])));
    }

    /** The animation group that moves a thing, and did not come back itself. */
    public groupOf(thing: object | undefined): AnimationGroup | undefined {
        return this._groups.get(thing);
    }

    /** The watched field that holds a node or its ancestor. */
    public holderOf(thing: object | undefined): string | undefined {
        let node = thing instanceof Node ? thing : null;
        while (node && !this._holders.has(node)) {
            node = node.parent;
        }
        return node ? this._holders.get(node) : undefined;
    }

    /** Puts the rows of one cause together, the one that is nearest to that cause first. `mend` tells kinds of hint apart. */
    public group<T extends { finding: IFinding; mend: string }>(rows: readonly T[]): T[][] {
        const causes = rows.map(({ finding, mend }) => this._causeOf(finding, mend));
        const byCause = new Map<unknown, T[]>(causes.map((cause) => [cause, []]));
        rows.forEach((row, index) => byCause.get(causes[index])!.push(row));
        const rankOf = ({ finding: { subject, mismatch } }: T): number =>
            /^(watched|animationGroup)$/.test(subject.kind)
                ? Number(!!(mismatch[1]?.sameAs ?? mismatch[2]?.sameAs))
                : 2;
        return rows.flatMap((row, index) => {
            const members = byCause.get(causes[index])!;
            if (members.length <= MaxRows) {
                return [[row]];
            }
            return members[0] === row ? [[...members].sort((a, b) => rankOf(a) - rankOf(b))] : [];
        });
    }

    private _causeOf({ subject, mismatch: [path] }: IFinding, mend: string): unknown {
        const { kind, id, object } = subject;
        if (kind === "watched" || kind === "value") {
            return kind === "watched" ? listOf(id + path) : `${mend} ${withoutNumbers(id)} ${listOf(path)}`;
        }
        const list = listOf(this.holderOf(object) ?? "");
        // Things that have one name but for a number, and their parts, are made by the same code.
        return (
            this.groupOf(object) ?? (this._lists.has(list) ? list : `${mend} ${this._groupOfName(id.split("/")[0])}`)
        );
    }
}

/** A path up to its first list, map or set. */
function listOf(path: string): string {
    return path.replace(/(\[|\.get\(|\.has\().*/s, "");
}
