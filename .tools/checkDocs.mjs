// Compiles the playground and each TypeScript block of the manual under strict tsc, and follows the manual's links.
// "babylon-continuity" means the source, or with --built the declarations in dist/, as a user gets them.
// Blocks marked "ts colyseus-0.18" need that version, and test/colyseus compiles them.
import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import ts from "typescript";
import { readPage } from "./markdown.mjs";

const filesIn = (folder, extension, depth) => ts.sys.readDirectory(folder, [extension], [], [], depth);

const pages = new Map(["README.md", ...filesIn("docs", ".md", 1)].map((path) => [path, readPage(path)]));

// Each block is a module of its own, padded so that an error's line is the line on its page.
const snippets = new Map(
    [...pages].flatMap(([path, { blocks }]) =>
        blocks
            .filter(({ language }) => language === "ts" || language === "typescript")
            .map(({ code, linesBefore }) => [resolve(`${path}.${linesBefore}.ts`), "\n".repeat(linesBefore) + code]),
    ),
);
const playground = ["playground", "examples/courtyard/src"].flatMap((folder) => filesIn(folder, ".ts"));

function findTypeErrors() {
    const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
    const options = {
        ...ts.parseJsonConfigFileContent(config, ts.sys, resolve(".")).options,
        noUnusedLocals: false,
        noUnusedParameters: false,
        moduleDetection: ts.ModuleDetectionKind.Force,
        ...(process.argv.includes("--built") && { paths: {} }),
    };
    const host = ts.createCompilerHost(options);
    host.readFile = (path) => snippets.get(resolve(path)) ?? ts.sys.readFile(path);
    const files = [...snippets.keys(), ...playground];
    const program = ts.createProgram([...files, ...filesIn("typings", ".d.ts")], options, host);
    return files
        .map((path) => program.getSourceFile(path))
        .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
        .map(({ file, start, messageText }) => {
            const path = relative(".", file.fileName).replace(/(?<=\.md)\.\d+\.ts$/, "");
            const { line } = file.getLineAndCharacterOfPosition(start);
            return `${path}:${line + 1}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`;
        });
}

function leadsSomewhere(page, link) {
    const [file, anchor] = link.split("#").map(decodeURIComponent);
    const target = file ? join(dirname(page), file) : page;
    return existsSync(target) && (!anchor || !target.endsWith(".md") || readPage(target).anchors.includes(anchor));
}

const links = [...pages].flatMap(([page, { links }]) =>
    links.filter((link) => !URL.canParse(link)).map((link) => ({ page, link })),
);
const problems = [
    ...findTypeErrors(),
    ...links
        .filter(({ page, link }) => !leadsSomewhere(page, link))
        .map(({ page, link }) => `${page}: the link to ${link} leads nowhere.`),
];

problems.forEach((problem) => console.error(problem));
console.log(
    `${problems.length} problems in ${snippets.size} code blocks and ${links.length} links of ${pages.size} pages,` +
        ` and in ${playground.length} files of the playground and the example.`,
);
process.exitCode = problems.length > 0 ? 1 : 0;
