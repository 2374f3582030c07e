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
     * Whether `live` is, untouched, what one of the expressions makes, or a variable has the object too, which a closure
     * may then use. Undefined where the source does not show the content, as that of a copy.
     */
    public mayHaveMade(live: object): boolean | undefined {
        const answers = this.expressions.map(([code]) => isAsWritten(code, live));
        return this._isInVariable || answers.includes(true) || (answers.includes(undefined) ? undefined : false);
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

/** What the code that makes an instance does with one field. */
export interface IFieldUse {
    /** Code outside the class gives it an object that need not be new. */
    readonly isSet: boolean;
    /** The constructor or that code reads it, and so may have passed its object on. */
    readonly isRead: boolean;
    /** The class or that code writes into its object, which is then no constant. */
    readonly isWrittenInto: boolean;
    /** The instance goes through a function whose source is out of reach, and which may do any of these. */
    readonly isHidden: boolean;
}

/** The source of a `create`, and of the methods that it leads to. */
export class CreateCode {
    private readonly _code: string;
    private readonly _uses = new Map<object, Map<string, IFieldUse>>();

    /** `prototype` is that of what it makes, and `others` are those of the instances whose methods it may call. */
    public constructor(create: unknown, prototype: object, others: Iterable<object>) {
        this._code = withMethods(String(create), [prototype, ...others], "") + firstCodeOf(prototype);
    }

    /** `instance` is the one that it makes, or a part of that. `isInner` asks about the objects inside the field's own. */
    public useOf(instance: object, field: string, isInner = false): IFieldUse {
        const [prototype, name] = [Object.getPrototypeOf(instance) as object, `${field} ${isInner}`];
        const uses = this._uses.get(prototype) ?? this._uses.set(prototype, new Map()).get(prototype)!;
        return uses.get(name) ?? uses.set(name, this._read(prototype, field, isInner)).get(name)!;
    }

    private _read(prototype: object, field: string, isInner: boolean): IFieldUse {
        const code = this._code;
        const escape = (name: string): string => name.replace(/\W/g, "\\$&");
        const has = (pattern: string, source = code): boolean => new RegExp(pattern).test(source);
        const key = escape(field.replace(/.*\./, "")) || "\\w+";
        const making = `new ${escape(prototype.constructor.name)}\\(`;
        const found = new RegExp(`([\\w$]+)\\s*=\\s*${making}`).exec(code);
        const variable = found ? `(?<![\\w$])${escape(found[1])}` : "(?!)";
        // As in `tower.stats = …`, or `Object.assign(tower, { stats: … })`.
        const assigning = `Object\\.assign\\((${variable}|${making})[^;]*?[{,]\\s*${key}:`;
        const setting = `${variable}(\\.[\\w$]+)*\\.${key}\\s*=(?!=|\\s*${variable}\\.)|${assigning}`;
        const given = new Origin([...code.matchAll(new RegExp(setting, "g"))].map((at) => expressionAfter(at, code)));
        const reading = `\\.${key}(?![\\w$]|\\s*=[^=])|[{,]\\s*${key}\\b[^{};()]*\\}\\s*=[^=>]`;
        // As in `stats.hp -= 1`, `stats.hp++`, `path.push(…)`, or `tags.add(…)` as a statement.
        const step = "(\\.[\\w$]+|\\[[^\\]]*\\])";
        const object = `\\.${key}${isInner ? `${step}+` : ""}`;
        const writing = `${object}${step}(\\s*[-+*/|&?]*=[^=]|\\+\\+|--)|(\\+\\+|--)[\\w$.]+${object}\\.`;
        const calling = `${object}\\.(push|splice|shift|pop|set|delete|copyFrom\\w*|\\w+InPlace\\w*)\\(`;
        const adding = `[;{}]\\s*[\\w$]+${object}\\.add\\([^()]*\\)[;,}]`;
        // The instance is an argument, or a field of that name is set on something that may be the instance.
        const passing = `((?<!\\.(push|add)|return )\\(|,)\\s*(${making}|${variable}\\s*[,)])`;
        return {
            isSet: given.expressions.length > 0 && !given.isNew,
            isRead: has(reading, code + firstCodeOf(prototype)),
            isWrittenInto: has(`${writing}|${calling}|${adding}`, code + sourceOf(prototype)),
            isHidden: !has(making) || has(`${passing}|(?<!this)\\.${key}\\s*=[^=]`),
        };
    }
}

/** A prototype and those of its base classes. */
function chainOf(prototype: object): object[] {
    const base: object | null = Object.getPrototypeOf(prototype);
    return base ? [prototype, ...chainOf(base)] : [];
}

function sourceOf(prototype: object): string {
    return chainOf(prototype).reduce((code, each) => code + String(each.constructor), "");
}

function methodsIn(prototypes: readonly object[]): [name: string, source: string][] {
    return [...new Set(prototypes.flatMap(chainOf))]
        .flatMap((each) => Object.entries(Object.getOwnPropertyDescriptors(each)))
        .filter(([name, { value }]) => name !== "constructor" && typeof value === "function")
        .map(([name, { value }]) => [name, String(value)]);
}

/** The source of a class and its base classes, without the methods that their constructors do not lead to. */
function firstCodeOf(prototype: object): string {
    const code = methodsIn([prototype]).reduce((rest, [, source]) => rest.replace(source, ""), sourceOf(prototype));
    return withMethods(code, [prototype], "this");
}

/** Adds the methods that `code` leads to. With no `receiver`, those that it calls on anything. */
function withMethods(code: string, prototypes: readonly object[], receiver: string): string {
    const methods = new Set(methodsIn(prototypes));
    const isUsed = (name: string): boolean => code.includes(receiver ? `${receiver}.${name}` : `.${name}(`);
    for (let count = -1; count !== methods.size;) {
        count = methods.size;
        methods.forEach((each) => isUsed(each[0]) && methods.delete(each) && (code += `;${each[1]}`));
    }
    return code;
}

/** An instance of a game's class goes by that class, and a literal by its keys and its plain numbers. */
function isAsWritten(code: string, live: object): boolean | undefined {
    const [outline, { kind }] = [outlineOf(code), kindOf(live)];
    const members = /^[{[]/.test(outline) ? split(code.slice(1)).filter(Boolean) : undefined;
    const isMember = ([key, item]: [string, unknown]): boolean => {
        const [part] = partsOf(code, key);
        return part !== "" && (Number.isNaN(Number(part)) || Number(part) === Number(item));
    };
    if (kind === "plain" || kind === "list") {
        const entries = Object.entries(live);
        return members?.every((each) => !each.startsWith("..."))
            ? members.length === entries.length && (kind === "list" || entries.every(isMember))
            : undefined;
    }
    const numbers = "asArray" in live ? numbersOf(live) : kind === "leaf" ? [] : itemsOf(live);
    const given = split(code.slice(code.indexOf("(") + 1)).map(Number);
    const isShown = !outline.endsWith("clone()") && !given.includes(NaN);
    return kind === "instance" || (isShown ? numbers.every((each, at) => each === (given[at] ?? 0)) : undefined);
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
