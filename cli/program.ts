import { Command, CommanderError, Option } from "commander";
import { Problem } from "@/lib/plan/problem";
import { packageVersion } from "@/lib/runtime/package";
import { requireValues, usageProblem } from "./mistakes";
import { chooseFormat, exitCodes, flushOutput, formats, handleOutputErrors, printError } from "./output";

/** Commands that are added to it inherit `-o` and its handling of errors. */
export function createProgram(): Command {
  const program = new Command("countersign")
    .addOption(
      new Option("-o, --output <format>", "how to print results and errors; markdown is for plan")
        .choices(formats)
        .default("text"),
    )
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  return program.on("option:output", () => chooseFormat(program.opts().output));
}

export async function runProgram(program: Command): Promise<void> {
  handleOutputErrors();
  const words = process.argv.slice(2);
  // After a command, --version is a chart's. Printing ours would exit with 0, which says that nothing would change.
  if (!program.commands.some((command) => words.includes(command.name())))
    program.version(packageVersion(), "--version", "print the version");
  // By then -o has been read.
  program.hook("preSubcommand", (_, command) => {
    requireValues(program, words);
    if (program.opts().output === "markdown" && command.name() !== "plan")
      throw new Problem("invalid-input", `Only plan prints Markdown. With ${command.name()}, -o is text or json.`);
  });
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    if (!(error instanceof CommanderError)) printError(error);
    else if (error.code !== "commander.help") printError(usageProblem(error));
    await flushOutput();
    // A command that failed half way may have left something open.
    process.exit(exitCodes.trouble);
  }
}
