import { spawn, type ChildProcess } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { messageOf } from "@/lib/runtime/errors";
import { waitFor } from "./wait";

export type Command = {
  name: string;
  path: string;
  args: string[];
  cwd: string;
  logFile: string;
  user?: { uid: number; gid: number } | undefined;
};

// No exit handler runs after `kill -9`, but the kernel still closes our end of the pipe. The subshell waits for that
// and then ends its own process group, which holds only itself and the program.
const TIED_TO_PARENT = 'exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&- </dev/null';

const GRACE_MS = 5_000;
const TAIL_LINES = 15;

/** A program in the background that cannot outlive this process. */
export class Daemon {
  /** Resolves with how the program ended. */
  readonly ended: Promise<string>;
  private readonly child: ChildProcess;
  private ending: string | undefined;
  private stopping = false;

  constructor(
    private readonly command: Command,
    onCrash: (report: string) => void = () => {},
  ) {
    const output = openSync(command.logFile, "w", 0o600);
    // Its own process group also keeps Ctrl-C away from it, so that `stop` decides the order of the shutdown.
    this.child = spawn("/bin/sh", ["-c", TIED_TO_PARENT, command.name, command.path, ...command.args], {
      ...command.user,
      cwd: command.cwd,
      detached: true,
      stdio: ["pipe", output, output],
      env: withoutEtcdSettings(process.env),
    });
    closeSync(output);
    this.ended = new Promise<string>((resolve) => {
      this.child.once("error", (error) => resolve(`could not be started: ${error.message}`));
      this.child.once("exit", (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with ${code}`));
    }).then((ending) => {
      this.ending = ending;
      this.child.stdin?.destroy();
      if (!this.stopping) onCrash(this.report(`${command.name} ${ending}.`));
      return ending;
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  get isRunning(): boolean {
    return this.ending === undefined;
  }

  assertRunning(): void {
    if (this.ending) throw new Error(this.report(`${this.command.name} ${this.ending}.`));
  }

  /** Waits until `isReady` holds. A program that ends first, among this one and those it `needs`, is reported. */
  async ready(isReady: () => Promise<boolean>, needs: Daemon[] = []): Promise<void> {
    const all = [...needs, this];
    try {
      await waitFor(`${this.command.name} to become ready`, () => {
        for (const daemon of all) daemon.assertRunning();
        return isReady().catch(() => false);
      });
    } catch (error) {
      throw all.some((daemon) => daemon.ending) ? error : new Error(this.report(messageOf(error)));
    }
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    this.stopping = true;
    this.child.kill(signal);
    const escalation = setTimeout(() => this.child.kill("SIGKILL"), GRACE_MS);
    await this.ended;
    clearTimeout(escalation);
  }

  private report(problem: string): string {
    const { logFile } = this.command;
    try {
      const tail = readFileSync(logFile, "utf8").trimEnd().split("\n").slice(-TAIL_LINES);
      return `${problem} The end of ${logFile}:\n${tail.join("\n")}`;
    } catch (error) {
      return `${problem} Its log is unreadable: ${messageOf(error)}`;
    }
  }
}

/** etcd reads every `ETCD_*` variable as a flag, and refuses to start when one repeats a flag that it was given. */
function withoutEtcdSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const copy = { ...env };
  for (const name of Object.keys(copy)) if (name.startsWith("ETCD_")) delete copy[name];
  return copy;
}
