// Reads in a class's source whether the objects in its fields are made for each instance. An object does not show its
// age, so nothing else tells `this.stats = { range: 5 }` from `this.stats = Levels[0]`.

import { kindOf } from "./kinds.js";
import { numbersOf } from "./leaves.js";
import { itemsOf } from "./tree.js";

/** An expression of a class's source, with all of that source that comes before it. */
type Expression = readonly [code: string, before: string];

const NoObject = /^(null|undefined|void 0|true|false|![01]|-?[\d.]+)$/;
/** These two match an `outlineOf`. */
const DeepCopy = /^(structuredClone|JSON\.parse)\(\)$/;
const NewObject =
    /^(\{\}|\[\]|new [\w$.]+(\(\))?(\.fill\(\))?|[^?|&]+\.(clone|slice|map|filter|from|Zero|One|Identity)\(\))$/;

/** The expressions that give one place of an instance its object. There are none where the source does not show them. */
export class Origin {
    /** Whether each of them makes a new object. */
    public readonly isNew: boolean;
    public readonly expressions: readonly Expression[];
    private readonly _isInVariable: boolean;
    private readonly _inner = new Map<string | undefined, Origin>();

    public constructor(expressions: readonly Expression[] = [], isInVariable = false) {
        this._isInVariable =
            isInVariable || expressions.some(([code]) => !NoObject.test(code) && /^[\w$]+$/.test(code));
        this.expressions = expressions.filter(([code]) => !NoObject.test(code)).map(followVariable);
        const outlines = this.expressions.map(([code]) => outlineOf(code));
        this.isNew = outlines.length > 0 && outlines.every((each) => NewObject.test(each) || DeepCopy.test(each));
    }

    /**
     * Whether `live` is, untouched, what one of the expressions makes. It is false where that cannot be told, unless a
     * variable has the object too, which a closure may then use.
     */
    public mayHaveMade(live: object): boolean {
        return this._isInVariable || this.expressions.some(([code]) => isAsWritten(code, live));
    }

    /** The origin of a field of that object, or with no `key` of its items. */
    public at(key: string | undefined): Origin {
        if (!this._inner.has(key)) {
            const inner = this.expressions.flatMap(([code, before]) =>
                partsOf(code, key).map((part): Expression => [part, before]),
            );
            this._inner.set(key, new Origin(inner, this._isInVariable));
        }
        return this._inner.get(key)!;
    }
}

const origins = new WeakMap<object, Map<string, Origin>>();

/** The origin of a field of an instance. With `isOfAny`, that of the field on whatever the class sets it, such as a mesh. */
export function originOfField(instance: object, key: string, isOfAny = false): Origin {
    const prototype: object | null = Object.getPrototypeOf(instance);
    if (!prototype || !Object.getPrototypeOf(prototype) || !/^[\w$]+$/.test(key)) {
        return new Origin();
    }
    const name = key.replaceAll("$", "\\$");
    // An assignment, a class field, and a class field as compilers write it for older browsers.
    const start = isOfAny
        ? `\\.${name}\\s*=(?!=)`
        : `(?:this\\.|(?<=[;{}\\n]\\s*)())${name}\\s*(?:\\?\\?|\\|\\|)?=(?![=>])|\\(this,\\s*["']${name}["'],`;
    const known = origins.get(prototype) ?? origins.set(prototype, new Map()).get(prototype)!;
    if (!known.has(start)) {
        const source = Object.hasOwn(prototype, "constructor") ? String(prototype.constructor) : "";
        // Inside a method, a bare name is a variable.
        const isInBody = (index: number): boolean => outlineOf(`${source.slice(0, index)}}`).endsWith("{}");
        const own = [...source.matchAll(new RegExp(start, "g"))]
            .filter((found) => found[1] === undefined || isInBody(found.index))
            .map((found) => expressionAfter(found, source));
        known.set(start, new Origin([...own, ...originOfField(prototype, key, isOfAny).expressions]));
    }
    return known.get(start)!;
}

const firstCode = new WeakMap<object, string>();

/** Whether the code that a constructor runs, or leaves behind, reads a field, and so may have passed its object on. */
export function isReadAtFirst(instance: object, field: string): boolean {
    const prototype: object = Object.getPrototypeOf(instance);
    const code = firstCode.get(prototype) ?? firstCode.set(prototype, firstCodeOf(prototype)).get(prototype)!;
    const key = field.replace(/.*\./, "").replace(/[^\w]/g, "\\$&");
    return !key || new RegExp(`\\.${key}(?![\\w$]|\\s*=[^=])|\\}\\s*=\\s*this\\b`).test(code);
}

/** The source of a class and its base classes, without the methods that their constructors do not lead to. */
function firstCodeOf(prototype: object): string {
    const methods = new Map<string, string>();
    let code = "";
    for (let each = prototype; Object.getPrototypeOf(each); each = Object.getPrototypeOf(each)) {
        code += String(each.constructor);
        for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(each))) {
            if (name !== "constructor" && typeof value === "function") {
                methods.set(name, `${methods.get(name) ?? ""}${value}`);
                code = code.replace(String(value), "");
            }
        }
    }
    for (let count = -1; count !== methods.size;) {
        count = methods.size;
        methods.forEach((source, name) => code.includes(`this.${name}`) && methods.delete(name) && (code += source));
    }
    return code;
}

/** An instance of a game's class goes by that class, and a literal by its keys and its plain numbers. */
function isAsWritten(code: string, live: object): boolean {
    const [outline, { kind }] = [outlineOf(code), kindOf(live)];
    const members = /^[{[]/.test(outline) ? split(code.slice(1)).filter(Boolean) : undefined;
    const isMember = ([key, item]: [string, unknown]): boolean => {
        const [part] = partsOf(code, key);
        return part !== "" && !part.startsWith("...") && (Number.isNaN(Number(part)) || Number(part) === Number(item));
    };
    if (kind === "plain" || kind === "list") {
        const entries = Object.entries(live);
        return members?.length === entries.length && (kind === "list" || entries.every(isMember));
    }
    const numbers = "asArray" in live ? numbersOf(live) : kind === "leaf" ? [] : itemsOf(live);
    const given = split(code.slice(code.indexOf("(") + 1)).map(Number);
    return (
        kind === "instance" || (!outline.endsWith("clone()") && numbers.every((each, at) => each === (given[at] ?? 0)))
    );
}

function expressionAfter({ 0: text, index }: RegExpExecArray, source: string): Expression {
    return [split(source.slice(index + text.length))[0], source.slice(0, index)];
}

/** For the name of a local variable that has not been set since, what it was declared with. */
function followVariable(expression: Expression): Expression {
    const [code, before] = expression;
    const setting = /^[\w$]+$/.test(code) && new RegExp(`(?<![\\w$.])${code.replaceAll("$", "\\$")}\\s*=(?![=>])`, "g");
    const last = setting && [...before.matchAll(setting)].at(-1);
    if (!last || !/(\b(const|let|var)|,)\s*$/.test(before.slice(0, last.index))) {
        return expression;
    }
    // A declaration in a block that has ended is of another variable.
    let depth = 0;
    const isOpen = [...tokensOf(before.slice(last.index))].every(([token]) => (depth += depthChangeOf(token)) >= 0);
    return isOpen ? expressionAfter(last, before) : expression;
}

/** The code of a field, or with no `key` of the items, of what `code` makes. An empty text stands for any other. */
function partsOf(code: string, key: string | undefined): string[] {
    const outline = outlineOf(code);
    if (DeepCopy.test(outline)) {
        return [code];
    }
    const members = outline === (key === undefined ? "[]" : "{}") ? split(code.slice(1)).filter(Boolean) : undefined;
    if (key !== undefined) {
        const last = members?.findLast((each) => each === key || each.startsWith(`${key}:`) || each.startsWith("..."));
        return [last?.startsWith(`${key}:`) ? last.slice(key.length + 1).trim() : (last ?? "")];
    }
    const mapped = /\.(map|from)\(\)$/.test(outline) ? /=>\s*(?:\((\{.*\})\)|(new .*))\s*\)$/s.exec(code) : null;
    return members ?? [mapped?.[1] ?? mapped?.[2] ?? ""];
}

/** An expression without what its brackets hold, such as `new Vector3()` or `Levels[]`. */
function outlineOf(expression: string): string {
    let [outline, depth] = ["", 0];
    for (const [token] of tokensOf(expression)) {
        const next = depth + depthChangeOf(token);
        outline += depth === 0 || next === 0 ? token : "";
        depth = next;
    }
    return outline;
}

/** The expressions between the commas of `source`, up to the end of the statement or bracket that it starts in. */
function split(source: string): string[] {
    const parts = [""];
    let depth = 0;
    for (const { 0: token, index } of tokensOf(source)) {
        depth += depthChangeOf(token);
        // A statement with no semicolon ends where the next line starts with a word.
        const isLast = token === "\n" && /[\w$)\]}]\s*$/.test(parts.at(-1)!) && /^\s*[\w$]/.test(source.slice(index));
        if (depth < 0 || (depth === 0 && (token === ";" || isLast))) {
            break;
        } else if (depth === 0 && token === ",") {
            parts.push("");
        } else if (!/^\/[/*]/.test(token)) {
            parts[parts.length - 1] += token;
        }
    }
    return parts.map((each) => each.trim());
}

function depthChangeOf(token: string): number {
    return Number("([{".includes(token)) - Number(")]}".includes(token));
}

/** Comments, quoted texts, words, and single characters. */
function tokensOf(source: string): Iterable<RegExpMatchArray> {
    return source.matchAll(/\/\/.*|\/\*[^]*?\*\/|(["'`])(?:\\.|(?!\1)[^\\])*\1|[\w$]+|[^]/g);
}
