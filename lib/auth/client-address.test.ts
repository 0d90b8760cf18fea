import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { clientAddress, peerHeader, stampPeerAddresses } from "./client-address";

test.each([
  ["192.0.2.1", "198.51.100.1", [], "192.0.2.1"],
  ["192.0.2.1", "198.51.100.1", ["10.0.0.0/8"], "192.0.2.1"],
  ["::ffff:10.0.0.1", "203.0.113.9, 198.51.100.1, 10.0.0.2", ["10.0.0.0/8"], "198.51.100.1"],
  ["10.0.0.1", "nonsense, 198.51.100.1", ["10.0.0.1"], "198.51.100.1"],
  ["2001:db8::7", "", [], "2001:0db8:0000:0000:0000:0000:0000:0000"],
])("from %s, forwarded for %j, trusting %j, the client is %s", (peer, forwarded, trusted, client) => {
  expect(clientAddress(new Headers({ [peerHeader]: peer, "x-forwarded-for": forwarded }), trusted)).toBe(client);
});

test("a client cannot choose the address that its connection is stamped with", async () => {
  stampPeerAddresses();
  const server = createServer(({ headers }, response) => response.end(headers[peerHeader])).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const response = await fetch(`http://127.0.0.1:${server.address().port}`, { headers: { [peerHeader]: "192.0.2.1" } });
  expect(await response.text()).toBe("127.0.0.1");
});
