#!/usr/bin/env node
import { runCommandAsync } from "./command.js";

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));
process.exitCode = await runCommandAsync(process.argv.slice(2), process);
