import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect as dial, createServer } from "node:net";
import { inject, onTestFinished } from "vitest";
import { readKubeconfig } from "@/sandbox/kubeconfig";

/** Writes a kubeconfig whose context "sandbox" leads where that of `like` does, as `user` if one is given. */
export function pointAt(file: string, like: string, user?: object, endpoint?: object) {
  const { server, ca, token } = readKubeconfig(like);
  const name = "sandbox";
  const content = {
    clusters: [{ name, cluster: { server, "certificate-authority-data": btoa(ca), ...endpoint } }],
    users: [{ name, user: user ?? { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  writeFileSync(`${file}.new`, JSON.stringify(content));
  renameSync(`${file}.new`, file);
  return file;
}

/** A proxy that leads to the sandbox whatever it is asked for, and notes what that was. */
export async function startProxy(kind: "http" | "socks5") {
  const { hostname, port } = new URL(readKubeconfig(inject("sandbox").kubeconfig).server);
  const asked = [];
  const relay = (socket) =>
    socket
      .on("error", () => {})
      .pipe(dial(Number(port), hostname).on("error", () => {}))
      .pipe(socket);
  const socks = async (socket) => {
    await once(socket, "data");
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, "data");
    asked.push(request[3] === 3 ? request.subarray(5, -2).toString() : "an IP address");
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    relay(socket);
  };
  const tunnel = ({ url, headers }, socket) => {
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`) return socket.end("HTTP/1.1 407 No\r\n\r\n");
    asked.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    relay(socket);
  };
  const server = kind === "socks5" ? createServer(socks) : createHttpServer().on("connect", tunnel);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { asked, host: `127.0.0.1:${server.address().port}` };
}
