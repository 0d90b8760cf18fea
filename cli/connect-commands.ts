import type { Command } from "commander";
import { repeated } from "./arguments";

/** The commands with which an operator adds a cluster and checks the result. */
export function addOperatorCommands(program: Command): void {
  program
    .command("connect")
    .description("print the service account and roles that add a cluster, or then its kubeconfig")
    .argument("<name>", "what Countersign is to call the cluster")
    .option("-n, --namespace <namespace>", "write only here, not in the whole cluster; can be repeated", repeated)
    .option("--credentials", "print the account's kubeconfig, and the lines for the configuration file")
    .option("--kubeconfig <file>", "your own kubeconfig, to read the account's token with")
    .option("--context <name>", "its context, if not the current one")
    .option("--server <url>", "where Countersign reaches the cluster, if not where you do")
    .option("--proxy-url <url>", "the proxy that Countersign goes through, if not your kubeconfig's; empty for none")
    .action(async (name, options) => (await import("./connect")).connectCommand(name, options));

  program
    .command("doctor")
    .description("check this installation and its clusters, and change nothing")
    .action(async () => (await import("./doctor")).doctor());
}
