const largestBody = 8192;

/** The request with its body read, or undefined past the limit. Anyone can send one, and better-auth would read it all. */
export async function readSmallRequest(request: Request): Promise<Request | undefined> {
  const { url, method, headers, body } = request;
  if (!body) return request;
  const reader = body.getReader();
  let bytes = Buffer.alloc(0);
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    bytes = Buffer.concat([bytes, chunk.value]);
    if (bytes.length > largestBody) return undefined;
  }
  return new Request(url, { method, headers, body: bytes });
}
