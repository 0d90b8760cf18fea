import type { Command } from "commander";
import { repeated } from "@/cli/arguments";

const paths = 'a file, a folder, or "-" for the standard input; can be repeated';

/** The commands that need neither a server nor a cluster. */
export function addOfflineCommands(program: Command): void {
  const offline = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .requiredOption("-f, --filename <path>", `manifests: ${paths}`, repeated)
      .option("-n, --namespace <namespace>", "the namespace of objects that name none");

  offline("lint", "check manifests and mutation rules, with no server").action(async (options) =>
    (await import("./lint")).lint(options),
  );

  offline("mutate", "apply mutation rules to manifests and print the objects, with no server")
    .requiredOption("--rules <path>", `mutation rules: ${paths}`, repeated)
    .option("--trace", "print what each rule did to each object, instead of the objects")
    .option("--selector-prefix <prefix>", "as selectorPrefix in the server's configuration")
    .option("--app-exception <app>", "one of its appExceptions; can be repeated", repeated)
    .action(async (options) => (await import("./mutate")).mutateFiles(options));

  program
    .command("health")
    .description("say how each object is doing, by its own status, with no server")
    .requiredOption("-f, --filename <path>", `objects as "kubectl get -o yaml" prints them: ${paths}`, repeated)
    .option("--config <file>", "a server's configuration, for its health rules")
    .option("--exit-code", "exit with 1 unless every object is healthy or suspended")
    .action(async (options) => (await import("./health")).reportHealth(options));
}
