import { readFile } from "node:fs/promises";

async function statusesBelow(pid: string): Promise<string[]> {
  const children = (await readFile(`/proc/${pid}/task/${pid}/children`, "utf8")).match(/\d+/g) ?? [];
  const below = await Promise.all(children.map(statusesBelow));
  return [await readFile(`/proc/${pid}/status`, "utf8"), ...below.flat()];
}

/** The most memory that the server which this process started has ever held. Only Linux keeps that figure. */
export async function peakMegabytes(): Promise<number | undefined> {
  if (process.platform !== "linux") return undefined;
  const status = (await statusesBelow(`${process.pid}`)).find((text) => text.startsWith("Name:\tnext-server"));
  const kibibytes = /^VmHWM:\s*(\d+)/m.exec(status ?? "")?.[1];
  if (!kibibytes) throw new Error("The server's process was not found.");
  return Math.round((Number(kibibytes) * 1024) / 1e6);
}
