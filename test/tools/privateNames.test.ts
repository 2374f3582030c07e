import { expect, test } from "@jest/globals";
import { transformSync } from "esbuild";
import { readdirSync, readFileSync } from "node:fs";
import { shortenPrivateNames } from "../../.tools/privateNames.mjs";

const compile = (code) => transformSync(transformSync(code, { loader: "ts" }).code, shortenPrivateNames(code)).code;
const shortenedIn = (code) => Object.keys(shortenPrivateNames(code).mangleCache);

test("private fields, methods and parameter properties get short names, and the class works as before", () => {
    const code = compile(`
        class Counter {
            private _count = 1;
            public _shared = 5;
            constructor(private readonly _step: number) {}
            private _next() { return (this._count += this._step); }
            public twice() { return this._next() + this._next(); }
        }`);
    const counter = new Function(`${code}; return new Counter(2);`)();
    expect(counter.twice()).toBe(8);
    expect(Object.keys(counter).sort()).toEqual(["$a", "$b", "_shared"]);
});

test.each([
    ["is read from another object", "class A { private _scene; f(mesh) { return mesh._scene; } }"],
    ["is in a string", 'class A { private _scene; f() { return this["_scene"]; } }'],
    ["is a key of an object", "class A { private _scene; f() { return { _scene: 1 }; } }"],
    ["belongs to a subclass", "class A extends B { private _scene; }"],
])("a name that %s is kept", (_, code) => {
    expect(shortenedIn(code)).toEqual([]);
});

test("no shortened name is read in brackets, which TypeScript allows from another module", () => {
    const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
    const sources = files.map((file) => ({ file, code: readFileSync(`src/${file}`, "utf8") }));
    const shortened = new Set(sources.flatMap(({ code }) => shortenedIn(code)));
    const uses = sources.flatMap(({ file, code }) =>
        [...code.matchAll(/\b[a-z]\w*\["(_\w+)"\]/g)].map(([, name]) => ({ file, name })),
    );
    expect(shortened.size).toBeGreaterThan(100);
    expect(uses.filter(({ file, name }) => shortened.has(name) && !/internals|engineAccess/i.test(file))).toEqual([]);
});
