// npm runs this when it packs, when it installs from Git, and after each plain install in the checkout. Only the last
// has no use for the package. Plain JavaScript, because nothing may be installed yet.
import { spawnSync } from "node:child_process";

const { npm_command: command, npm_config_local_prefix: project, npm_config_global: global } = process.env;
const wantsPackage = ["pack", "publish", "link", "run", "run-script"].includes(command) || global === "true";

// npm would report success, and leave a link to the temporary clone, which it then deletes.
if (global === "true" && process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_install_links !== "true") {
  console.error("To install Countersign globally from Git, add --install-links.");
  process.exit(1);
}

if (wantsPackage || project !== process.cwd()) {
  const { status } = spawnSync(process.execPath, ["scripts/launch.js", "scripts/package/build.ts"], {
    stdio: "inherit",
  });
  process.exitCode = status ?? 1;
}
