import { entryPoints } from "./.tools/manifest.mjs";

export default {
    entryPoints: entryPoints.map(({ path }) => `src/${path}.ts`),
    out: "docs/api",
    readme: "none",
    disableSources: true,
    excludeExternals: true,
    excludeInternal: true,
    excludeProtected: true,
    validation: { notDocumented: true, notExported: true, invalidLink: true },
    treatWarningsAsErrors: true,
};
