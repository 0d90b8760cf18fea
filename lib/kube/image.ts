/** The name leaves out the registry and its folders, since each environment may have its own. */
export function splitImage(image: string): { name: string; tag: string } {
  const [reference = "", digest] = image.split("@");
  const [name = "", tag] = reference.slice(reference.lastIndexOf("/") + 1).split(":");
  const short = digest?.replace(/^\w+:/, "").slice(0, 12);
  return { name, tag: short ? `${tag ?? ""}@${short}` : (tag ?? "latest") };
}
