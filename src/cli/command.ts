// The command `babylon-continuity`. It only reads.
import { parseArgs } from "node:util";
import { messageOf } from "../common/issues.js";
import { type ISeal, NoSeal } from "../format/seal.js";
import { DiffSaves } from "../inspect/diffSaves.js";
import { CreateSeal } from "../seal/createSeal.js";
import { listSavesAsync, readSaveFileAsync, SecretVariable } from "./saveFiles.js";
import { differenceLines, escapeControls, listingLines, saveLines } from "./text.js";

/** Where the command writes, and its environment. */
export type Streams = Record<"stdout" | "stderr", { write(text: string): unknown }> & { env?: NodeJS.ProcessEnv };

interface IOutcome {
    /** What `--json` prints. */
    readonly data: unknown;
    readonly lines: Iterable<string>;
    /** One line for each file that was passed over. */
    readonly faults?: readonly string[];
}

const Help = `Looks inside the saves of babylon-continuity. It changes no file.

Usage:
  babylon-continuity list FOLDER   Every .save file in a folder and its subfolders
  babylon-continuity show FILE     All that one save holds
  babylon-continuity diff A B      What differs from the save A to the save B

Options:
  --json       Print JSON, with no value shortened
  -h, --help   Print this text

For sealed saves, set ${SecretVariable} to the game's secret.

The exit status is 0 when every file was read, 1 when one was not, and 2 for wrong arguments.
`;

const Commands: Record<string, { operands: string[]; runAsync(paths: string[], seal: ISeal): Promise<IOutcome> }> = {
    list: {
        operands: ["FOLDER"],
        async runAsync([folder], seal) {
            const { saves, faults } = await listSavesAsync(folder, seal);
            return { data: saves, lines: listingLines(saves), faults };
        },
    },
    show: {
        operands: ["FILE"],
        async runAsync([file], seal) {
            const save = await readSaveFileAsync(file, seal);
            return { data: save, lines: saveLines(save) };
        },
    },
    diff: {
        operands: ["A", "B"],
        async runAsync([a, b], seal) {
            const differences = DiffSaves(await readSaveFileAsync(a, seal), await readSaveFileAsync(b, seal));
            return { data: differences, lines: differenceLines(differences) };
        },
    },
};

/** Runs the command with the arguments that follow its name, and gives its exit status. */
export async function runCommandAsync(args: string[], { stdout, stderr, env }: Streams): Promise<number> {
    const complain = (message: string): unknown => stderr.write(`${escapeControls(message)}\n`);
    let request: ReturnType<typeof parseRequest>;
    try {
        request = parseRequest(args);
    } catch (error) {
        complain(`${messageOf(error)} See babylon-continuity --help.`);
        return 2;
    }
    if (!request) {
        stdout.write(Help);
        return 0;
    }
    try {
        const secret = env?.[SecretVariable];
        const { data, lines, faults = [] } = await request.runAsync(secret ? CreateSeal(secret) : NoSeal);
        const printed = request.isJson ? JSON.stringify(data, null, 2).split("\n") : lines;
        stdout.write(Array.from(printed, (line) => `${escapeControls(line)}\n`).join(""));
        faults.forEach(complain);
        return faults.length > 0 ? 1 : 0;
    } catch (error) {
        complain(messageOf(error));
        return 1;
    }
}

/** Undefined for `--help`. Throws for wrong arguments. */
function parseRequest(args: string[]): { isJson: boolean; runAsync(seal: ISeal): Promise<IOutcome> } | undefined {
    const options = { json: { type: "boolean" }, help: { type: "boolean", short: "h" } } as const;
    const { values, positionals, tokens } = parseArgs({ args, options, strict: false, tokens: true });
    for (const token of tokens) {
        if (token.kind === "option" && (!Object.hasOwn(options, token.name) || token.inlineValue)) {
            throw new Error(`There is no option ${args[token.index]}.`);
        }
    }
    if (values.help) {
        return undefined;
    }
    const [name, ...paths] = positionals;
    if (!Object.hasOwn(Commands, name)) {
        throw new Error(`${name ? `There is no command "${name}"` : "Name a command"}: use list, show or diff.`);
    }
    const { operands, runAsync } = Commands[name];
    if (paths.length !== operands.length) {
        throw new Error(`Use it as: ${name} ${operands.join(" ")}.`);
    }
    return { isJson: values.json === true, runAsync: (seal) => runAsync(paths, seal) };
}
