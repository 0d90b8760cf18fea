/**
 * `fetch`, with a signal that always ends the reading of the body. Node's own leaves that pending for ever if the
 * signal fires when a compressed body has all arrived and is not yet unpacked.
 */
export async function fetchAbortably(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  const body = response.body?.pipeThrough(new TransformStream(), { signal: init.signal ?? undefined });
  return new Response(body, response);
}
