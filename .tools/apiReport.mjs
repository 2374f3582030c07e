// Describes the built package's public API in one text that changes only when the API does.
// `npm run api` rewrites the committed report; with --check this fails when the two differ.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import ts from "typescript";
import { entryPoints } from "./manifest.mjs";

const reportPath = "docs/api-report.txt";
const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

const parse = (path) => ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
const nameOf = (statement) => (statement.name ?? statement.declarationList?.declarations[0].name)?.text ?? "";

function describeExports({ name, path }) {
    const names = parse(`dist/${path}.d.ts`)
        .statements.filter(ts.isExportDeclaration)
        .flatMap(({ exportClause }) => exportClause.elements)
        .map((element) => `    ${element.name.text}`);
    return [`// "${name}" exports`, ...names.sort()].join("\n");
}

function describeDeclaration(statement) {
    const text = printer.printNode(ts.EmitHint.Unspecified, statement, statement.getSourceFile());
    return text.replace(/^ +private (?!constructor).*\n/gm, "");
}

const declarations = readdirSync("dist", { recursive: true })
    .filter((file) => file.endsWith(".d.ts"))
    .flatMap((file) => parse(`dist/${file}`).statements)
    .filter((statement) => !ts.isImportDeclaration(statement) && !ts.isExportDeclaration(statement))
    .sort((a, b) => nameOf(a).localeCompare(nameOf(b), "en"));

const report = `${[
    "// The public API, without comments and private members. `npm run api` writes this file.",
    ...entryPoints.map(describeExports),
    ...declarations.map(describeDeclaration),
].join("\n\n")}\n`;

if (!process.argv.includes("--check")) {
    writeFileSync(reportPath, report);
} else if (report === readFileSync(reportPath, "utf8")) {
    console.log(`The ${declarations.length} declarations of the build match ${reportPath}.`);
} else {
    spawnSync("diff", ["-u", reportPath, "-"], { input: report, stdio: ["pipe", "inherit", "inherit"] });
    console.error(`The public API differs from ${reportPath}. If that is meant, run "npm run api" and commit it.`);
    process.exitCode = 1;
}
