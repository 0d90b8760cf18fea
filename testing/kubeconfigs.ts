import { renameSync, writeFileSync } from "node:fs";
import { readKubeconfig } from "@/sandbox/kubeconfig";

/** Writes a kubeconfig whose context "sandbox" leads where that of `like` does, as `user` if one is given. */
export function pointAt(file: string, like: string, user?: object) {
  const { server, ca, token } = readKubeconfig(like);
  const name = "sandbox";
  const content = {
    clusters: [{ name, cluster: { server, "certificate-authority-data": btoa(ca) } }],
    users: [{ name, user: user ?? { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  writeFileSync(`${file}.new`, JSON.stringify(content));
  renameSync(`${file}.new`, file);
  return file;
}
