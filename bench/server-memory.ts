import { readFile } from "node:fs/promises";

async function processesBelow(pid: string): Promise<string[]> {
  const children = (await readFile(`/proc/${pid}/task/${pid}/children`, "utf8")).match(/\d+/g) ?? [];
  return [pid, ...(await Promise.all(children.map(processesBelow))).flat()];
}

/** One of the files that Linux keeps about the server which this process started. */
async function readOfServer(file: "status" | "stat"): Promise<string> {
  for (const pid of await processesBelow(`${process.pid}`)) {
    const name = await readFile(`/proc/${pid}/comm`, "utf8");
    if (name.startsWith("next-server")) return readFile(`/proc/${pid}/${file}`, "utf8");
  }
  throw new Error("The server's process was not found.");
}

/** The most memory that the server has ever held. Only Linux keeps that figure. */
export async function peakMegabytes(): Promise<number | undefined> {
  if (process.platform !== "linux") return undefined;
  const kibibytes = /^VmHWM:\s*(\d+)/m.exec(await readOfServer("status"))?.[1];
  return Math.round((Number(kibibytes) * 1024) / 1e6);
}

/** The CPU time of all the server's threads so far. Linux only. */
export async function cpuSeconds(): Promise<number> {
  const stat = await readOfServer("stat");
  // The 14th and 15th fields, in hundredths of a second. The second field is a name, and can hold spaces.
  const [user, system] = stat.slice(stat.lastIndexOf(")")).split(" ").slice(12, 14);
  return (Number(user) + Number(system)) / 100;
}
