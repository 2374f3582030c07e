// A game's minifier cannot shorten property names, so the build does it for private members. Source maps keep them.
import ts from "typescript";

const Letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** esbuild's options that rename the private members of one module's classes to `$a`, `$b` and so on. */
export function shortenPrivateNames(code) {
    const declared = new Set();
    // A name that is used in any other way may also be a member of one of Babylon's objects.
    const kept = new Set();
    let hasSubclass = false;

    const visit = (node) => {
        const { parent } = node;
        hasSubclass ||=
            ts.isHeritageClause(node) && ts.isClassLike(parent) && node.token === ts.SyntaxKind.ExtendsKeyword;
        if ((ts.isIdentifier(node) || ts.isStringLiteral(node)) && /^_\w+$/.test(node.text)) {
            const isName = parent.name === node;
            const isOnThis =
                ts.isPropertyAccessExpression(parent) && parent.expression.kind === ts.SyntaxKind.ThisKeyword;
            if (isName && ts.getCombinedModifierFlags(parent) & ts.ModifierFlags.Private) {
                declared.add(node.text);
            } else if (!isOnThis) {
                kept.add(node.text);
            }
        }
        ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile("module.ts", code, ts.ScriptTarget.Latest, true));

    // A subclass's short names could be those of its base class.
    const names = hasSubclass ? [] : [...declared].filter((name) => !kept.has(name)).slice(0, Letters.length);
    return {
        mangleProps: new RegExp(`^(${names.join("|")})$`),
        mangleCache: Object.fromEntries(names.map((name, index) => [name, `$${Letters[index]}`])),
    };
}
