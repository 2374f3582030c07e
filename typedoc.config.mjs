import { Application, ReflectionKind } from "typedoc";
import { entryPoints } from "./.tools/manifest.mjs";

// Each export and each member needs a comment. Typedoc's own check also wants one on each field of an inline type.
function requireComments(app) {
    const check = (parent) => {
        for (const child of parent.children ?? []) {
            const isDocumented = [child, ...child.getAllSignatures()].some((part) => part.hasComment());
            if (!isDocumented && !child.kindOf([ReflectionKind.Module, ReflectionKind.Constructor])) {
                app.logger.error(`${child.getFriendlyFullName()} is public, but has no doc comment.`);
            }
            check(child);
        }
    };
    app.on(Application.EVENT_VALIDATE_PROJECT, check);
}

export default {
    entryPoints: entryPoints.map(({ path }) => `src/${path}.ts`),
    out: "docs/api",
    readme: "none",
    plugin: [requireComments],
    disableSources: true,
    excludeExternals: true,
    excludeInternal: true,
    excludeProtected: true,
    intentionallyNotExported: ['"@babylonjs/inspector".ServiceDefinition'],
    skipErrorChecking: true,
    treatWarningsAsErrors: true,
};
