import { splitImage } from "@/lib/kube/image";
import type { Instance } from "@/lib/wire/versions";

/** What tells most comes first: the chart, then the images, then the commit. */
export function versionLines({ version, revision }: Instance): string[] {
  if (revision === 0) return ["No revision yet"];
  const { chart, images = [], commit } = version ?? {};
  const lines = [
    ...(chart ? [`${chart.name} ${chart.version}${chart.appVersion ? ` (app ${chart.appVersion})` : ""}`] : []),
    ...images.map(splitImage).map(({ name, tag }) => `${name}${tag.startsWith("@") ? "" : ":"}${tag}`),
    ...(commit ? [`commit ${commit.slice(0, 7)}`] : []),
  ];
  return lines.length > 0 ? [...new Set(lines)] : [`Revision ${revision}`];
}
