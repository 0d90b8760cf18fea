import { expect, test } from "vitest";
import { readBody } from "./request-body";

const post = (body, headers = {}) =>
  new Request("http://localhost/", { method: "POST", body, headers, duplex: "half" });
const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(3)) });

test("reads a body up to the limit, and no body as an empty one", async () => {
  expect(await (await readBody(post("é12"), 4)).text()).toBe("é12");
  expect((await readBody(post(undefined), 4)).size).toBe(0);
});

test("gives up past the limit, without waiting for the end or for a body that announces too much", async () => {
  expect(await readBody(post(endless()), 4)).toBeUndefined();
  expect(await readBody(post(new ReadableStream(), { "content-length": "5" }), 4)).toBeUndefined();
});
