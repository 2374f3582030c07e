import js from "@eslint/js";
import tseslint from "typescript-eslint";

// A folder of src imports only from the rows above its own.
const rows = [
    ["common"],
    ["motion", "storage", "format"],
    ["values"],
    ["hold", "readiness", "liveness", "state", "pictures", "slots"],
    ["players", "playthrough", "aspects"],
    ["world"],
    ["flows"],
    ["plugin"],
    ["net", "gui", "node", "s3", "cloud", "seal", "colyseus", "inspect"],
    ["match", "cli", "devtools"],
];

const folderRules = rows.flatMap((row, index) =>
    row.map((folder) => {
        const allowed = rows.slice(0, index).flat().join("|");
        const patterns = [
            { regex: `^\\.\\./(?!(${allowed})/)`, message: `${folder} imports only from rows above its own.` },
            { regex: "/\\.\\./", message: "Import a folder's file as ../folder/file.js." },
            { regex: "^babylon-continuity", message: "The source imports itself by relative path." },
            { regex: "^@babylonjs/(core|gui)(?!/.*\\.js$)|\\.pure\\.js$", message: "Use a deep .js path, not .pure." },
        ];
        // no-restricted-imports does not look at import().
        const calls = patterns.map(({ regex, message }) => ({
            selector: `:matches(ImportExpression, TSImportType) Literal[value=/${regex.replaceAll("/", "\\x2f")}/]`,
            message,
        }));
        return {
            files: [`src/${folder}/**`],
            rules: { "no-restricted-imports": ["error", { patterns }], "no-restricted-syntax": ["error", ...calls] },
        };
    }),
);

export default tseslint.config(
    { ignores: ["dist", "docs/api"] },
    js.configs.recommended,
    tseslint.configs.recommended,
    {
        rules: {
            // Scripts use Node's and the browser's globals; tsc checks the names in the source.
            "no-undef": "off",
            eqeqeq: "error",
            "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
            "@typescript-eslint/no-empty-object-type": ["error", { allowInterfaces: "with-single-extends" }],
        },
    },
    {
        files: ["src/**"],
        rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
    },
    { files: ["test/**", "bench/**"], rules: { "@typescript-eslint/no-explicit-any": "off" } },
    { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
    ...folderRules,
);
