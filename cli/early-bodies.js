// Next.js listens before it runs the start-up hook, and keeps the requests that arrive in between for later. Those never
// pass lib/services/web/screen-bodies.ts, so one with a body is dropped, as it would have been a moment earlier.
// Plain JavaScript, because Node loads it ahead of Next.js.
import { subscribe } from "node:diagnostics_channel";

subscribe("http.server.request.start", ({ request: { headers, socket } }) => {
  // The hook opens the application in the same turn in which it sets the screen up.
  if (globalThis.countersign) return;
  if (headers["transfer-encoding"] || Number(headers["content-length"]) > 0) socket.destroy();
});
