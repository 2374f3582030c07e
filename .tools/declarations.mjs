import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import ts from "typescript";

/**
 * Writes a declaration file for each file of src, into a folder that lasts as long as this process, and returns that
 * folder. rollup-plugin-dts joins these in a few seconds; given the source, it checks all types several times over.
 */
export function emitDeclarations() {
    const outDir = mkdtempSync(join(tmpdir(), "continuity-types-"));
    process.once("exit", () => rmSync(outDir, { recursive: true, force: true }));
    const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
    const { options, fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, resolve("."));
    const emitting = { noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true };
    const { diagnostics } = ts.createProgram(fileNames, { ...options, ...emitting, rootDir: "src", outDir }).emit();
    if (diagnostics.length > 0) {
        throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
    }
    return outDir;
}
