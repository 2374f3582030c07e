// Reads the manual's pages, for the checks and tests that follow what they say.
import MarkdownIt from "markdown-it";
import { readFileSync } from "node:fs";

/** A page's code blocks, the targets of its links and images, and the anchors that GitHub gives its headings. */
export function readPage(path) {
    const tokens = new MarkdownIt({ html: true }).parse(readFileSync(path, "utf8"), {});
    const blocks = tokens
        .filter(({ type }) => type === "fence")
        .map(({ info, content, map }) => ({ language: info.trim(), code: content, linesBefore: map[0] + 1 }));
    const links = tokens
        .flatMap(({ children }) => children ?? [])
        .map((token) => token.attrGet("href") ?? token.attrGet("src"))
        .filter((target) => target !== null);
    const anchors = tokens
        .filter((_token, index) => tokens[index - 1]?.type === "heading_open")
        .map(({ children }) => children.map(({ content }) => content).join(""))
        .map((title) =>
            title
                .toLowerCase()
                .replace(/[^\p{L}\p{N}_ -]/gu, "")
                .replaceAll(" ", "-"),
        );
    return { blocks, links, anchors };
}
