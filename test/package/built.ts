import { readdirSync } from "node:fs";
import ts from "typescript";

export const dist = "node_modules/babylon-continuity/dist";

/** The files of the installed package's dist folder whose names match. */
export function builtFiles(project, pattern) {
    return readdirSync(project.path(dist), { recursive: true, encoding: "utf8" })
        .filter((file) => pattern.test(file))
        .map((file) => `${dist}/${file}`);
}

/** What the installed package's modules import from packages whose name begins with `prefix`. */
export function importsFrom(project, prefix) {
    return builtFiles(project, /\.js$/)
        .flatMap((file) => ts.createSourceFile(file, project.read(file), ts.ScriptTarget.Latest).statements)
        .filter(ts.isImportDeclaration)
        .map(({ moduleSpecifier, importClause }: any) => ({
            path: moduleSpecifier.text,
            names: importClause?.namedBindings?.elements?.map((item) => (item.propertyName ?? item.name).text) ?? [],
        }))
        .filter(({ path }) => path.startsWith(prefix));
}
