// Allows everything, and works nothing out. It has a thread of its own, so that it never waits for the clients.
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { workerData } from "node:worker_threads";

const { pem, host, port, calls, answers } = workerData;

createServer({ key: pem, cert: pem, keepAliveTimeout: 120_000 }, async (incoming, response) => {
  const { apiVersion, kind, request } = await json(incoming);
  Atomics.add(calls, 0, 1);
  const answer = { uid: request.uid, allowed: true, ...answers[request.namespace] };
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ apiVersion, kind, response: answer }));
}).listen(port, host);
