import { expect } from "@playwright/test";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import type { Account, Demo } from "./demo";

type Headers = Record<string, string>;
type Answer = Awaited<ReturnType<ReturnType<typeof clientOf>["send"]>>;

/** Sends each path exactly as it is written. `fetch` and Playwright's client would resolve its dot segments first. */
export function clientOf(url: string, common: Headers = {}) {
  /** A string is sent as it is, and anything else as JSON. */
  async function send(method: string, path: string, body?: unknown, headers: Headers = {}) {
    const sent = request(url, { method, path: `/api/v1${path}`, headers: { ...common, ...headers }, agent: false });
    const [response] = await once(sent.end(typeof body === "string" ? body : JSON.stringify(body)), "response");
    const content = await text(response);
    return {
      asked: `${method} ${path.slice(0, 200)}`,
      status: response.statusCode as number,
      headers: response.headers as Headers,
      text: content,
      body: /[/+]json/.test(response.headers["content-type"]) ? JSON.parse(content) : undefined,
    };
  }

  return {
    send,
    get: (path: string) => send("GET", path),
    post: (path: string, body: unknown = {}, headers?: Headers) => send("POST", path, body, headers),
  };
}

export function clientsOf({ url, accounts }: Demo) {
  const as = (account: Account) => clientOf(url, { authorization: `Bearer ${accounts[account].token}` });
  return {
    developer: as("developer"),
    approver: as("approver"),
    admin: as("admin"),
    guest: as("guest"),
    nobody: clientOf(url),
  };
}

export function expectProblem({ asked, status, headers, body }: Answer, expectedStatus: number, code: string) {
  expect.soft({ status, type: headers["content-type"], body }, asked).toMatchObject({
    status: expectedStatus,
    type: "application/problem+json",
    body: {
      type: `urn:countersign:problem:${code}`,
      title: expect.any(String),
      status: expectedStatus,
      code,
      detail: expect.stringMatching(/\w/),
    },
  });
}
