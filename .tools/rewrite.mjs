/** `code.replace`, for a library's text: it throws when an upgrade has changed what `pattern` expects. */
export function rewrite(code, pattern, replacement) {
    if (code.search(pattern) < 0) {
        throw new Error(`The build expects ${pattern} in a bundled library, which no longer has it.`);
    }
    return code.replace(pattern, replacement);
}
