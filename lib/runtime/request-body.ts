/** Undefined as soon as the body is known to have more than `limit` bytes. */
export async function readBody({ headers, body }: Request, limit: number): Promise<Blob | undefined> {
  if (Number(headers.get("content-length")) > limit) return undefined;
  const reader = body?.getReader();
  const chunks: BlobPart[] = [];
  let size = 0;
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    size += chunk.value.length;
    if (size > limit) return undefined;
    chunks.push(chunk.value);
  }
  return new Blob(chunks);
}
