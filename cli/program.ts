import { Command, CommanderError, Option } from "commander";
import { packageVersion } from "@/lib/runtime/package";
import { Problem } from "@/lib/wire/problem";
import { chooseFormat, exitCodes, flushOutput, formats, ignoreClosedPipes, printError } from "./output";

/** Commands that are added to it inherit `-o` and its handling of errors. */
export function createProgram(): Command {
  const program = new Command("countersign")
    .version(packageVersion(), "--version", "print the version")
    .addOption(new Option("-o, --output <format>", "how to print results and errors").choices(formats).default("text"))
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  return program.on("option:output", () => chooseFormat(program.opts().output));
}

export async function runProgram(program: Command): Promise<void> {
  ignoreClosedPipes();
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    if (!(error instanceof CommanderError)) printError(error);
    else if (error.code !== "commander.help")
      printError(new Problem("invalid-input", error.message.replace(/^error: /, "").replace("\n", " ")));
    await flushOutput();
    // A command that failed half way may have left something open.
    process.exit(exitCodes.trouble);
  }
}
