import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeConfig } from "@kubernetes/client-node";
import type { Json } from "@/lib/kube/json";
import { parseJson, stringifyJson } from "@/lib/kube/json-text";
import { messageOf } from "@/lib/runtime/errors";
import { resolveCredentials, type Credentials } from "./credentials";
import { ClusterError, errorOfAnswer, isBudgetRefusal, isClusterError } from "./error";

export type Request = {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | undefined>;
  body?: Json;
  contentType?: string;
  accept?: string;
  /** Whether a second send is harmless, as for a read or a dry run. */
  repeatable: boolean;
  /** Named in the User-Agent, for the cluster's own audit log. */
  changeId?: string | undefined;
  timeoutMs?: number;
};

export type Answer = { text: string; warnings: string[] };
export type Timing = { timeoutMs: number; retryDelayMs: number };

const defaultTiming: Timing = { timeoutMs: 30_000, retryDelayMs: 100 };
const tries = 4;
const longestRetryAfterMs = 10_000;
const credentialsLastMs = 30_000;

/** Plain JSON over one keep-alive agent. The generated clients open a connection for each call, and drop fields. */
export class Transport {
  #credentials: { at: number; value: Promise<Credentials> } | undefined;
  #connections: { identity: string; agent: http.Agent } | undefined;

  constructor(
    readonly cluster: string,
    private readonly config: KubeConfig,
    private readonly timing: Timing = defaultTiming,
  ) {}

  /** Throws a ClusterError unless the answer is a success. */
  async send(request: Request): Promise<Answer> {
    for (let attempt = 1; ; attempt += 1) {
      let retryAfterMs = 0;
      try {
        const { response, text } = await this.#exchange(request);
        const status = response.statusCode ?? 0;
        if (status >= 200 && status < 300) return { text, warnings: warningsOf(response) };
        if (status === 401) this.#credentials = undefined;
        retryAfterMs = Math.min(Number(response.headers["retry-after"]) * 1000 || 0, longestRetryAfterMs);
        throw errorOfAnswer(this.cluster, status, statusOf(text));
      } catch (error) {
        if (attempt === tries || !mayRetry(request, error)) throw error;
        await sleep(Math.max(retryAfterMs, this.timing.retryDelayMs * 2 ** (attempt - 1) * (0.5 + Math.random())));
      }
    }
  }

  /** The lines of an answer as they arrive, until it ends or `signal` is aborted. It is never sent twice. */
  async stream(request: Request, signal: AbortSignal, onLine: (line: string) => void): Promise<void> {
    const read = async (response: IncomingMessage): Promise<string> => {
      if (response.statusCode !== 200) return readText(response);
      for await (const line of createInterface({ input: response })) onLine(line);
      return "";
    };
    const { response, text } = await this.#exchange(request, read, signal);
    if (response.statusCode === 401) this.#credentials = undefined;
    if (response.statusCode !== 200) throw errorOfAnswer(this.cluster, response.statusCode ?? 0, statusOf(text));
  }

  close(): void {
    this.#connections?.agent.destroy();
  }

  #currentCredentials(): Promise<Credentials> {
    if (this.#credentials && Date.now() - this.#credentials.at < credentialsLastMs) return this.#credentials.value;
    const value = resolveCredentials(this.config).then(({ identity, agent, ...rest }) => {
      // Open connections are kept, until a rotated certificate needs new ones.
      if (this.#connections?.identity !== identity) this.#connections = { identity, agent };
      return { ...rest, agent: this.#connections.agent };
    });
    value.catch(() => (this.#credentials = undefined));
    this.#credentials = { at: Date.now(), value };
    return value;
  }

  async #exchange(
    request: Request,
    read: (response: IncomingMessage) => Promise<string> = readText,
    signal?: AbortSignal,
  ): Promise<{ response: IncomingMessage; text: string }> {
    const timeoutMs = request.timeoutMs ?? this.timing.timeoutMs;
    const deadline = new AbortController();
    const abort = (): void => deadline.abort();
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        // An exec plugin can hang too.
        deadline.signal.addEventListener("abort", reject);
        this.#currentCredentials()
          .then((credentials) => open(credentials, request, deadline.signal))
          .then(resolve, reject);
      });
      return { response, text: await read(response) };
    } catch (error) {
      throw deadline.signal.aborted
        ? new ClusterError(
            "cluster-timeout",
            `The cluster ${this.cluster} did not answer within ${timeoutMs / 1000} s.`,
          )
        : new ClusterError("cluster-unreachable", `The cluster ${this.cluster} cannot be reached: ${causeOf(error)}.`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
}

function open(
  { server, agent, headers, auth }: Credentials,
  request: Request,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const { method, body, changeId, accept = "application/json", contentType = "application/json" } = request;
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(request.query ?? {})) if (value !== undefined) query.set(name, value);
  const payload = body === undefined ? undefined : Buffer.from(bodyText(body));
  const options = {
    method,
    agent,
    auth,
    signal,
    // Joined as text: a URL parser would resolve dot segments.
    path: server.pathname.replace(/\/$/, "") + request.path + (query.size > 0 ? `?${query}` : ""),
    headers: {
      ...headers,
      accept,
      "user-agent": changeId ? `countersign (change ${changeId})` : "countersign",
      ...(payload ? { "content-type": contentType, "content-length": payload.length } : {}),
    },
  };
  return new Promise((resolve, reject) => {
    (server.protocol === "https:" ? https : http)
      .request(server.origin, options, resolve)
      .on("error", reject)
      .end(payload);
  });
}

/** The API server reads an apply as YAML, which refuses these characters or takes them for line breaks. */
function bodyText(body: Json): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return stringifyJson(body).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}

function mayRetry({ repeatable }: Request, error: unknown): boolean {
  if (!isClusterError(error) || isBudgetRefusal(error)) return false;
  // The API server turns these away before it does anything, so even a write can be sent again.
  if (error.status === 429 || error.status === 401) return true;
  return repeatable && (error.code === "cluster-unreachable" || [502, 503, 504].includes(error.status));
}

/** A proxy in between may answer with a page instead of a Status. */
function statusOf(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** A connection that failed on every address of a host has a code and no message. */
function causeOf(error: unknown): string {
  return messageOf(error) || String((error as NodeJS.ErrnoException).code);
}

function warningsOf(response: IncomingMessage): string[] {
  return (response.headersDistinct.warning ?? []).map((header) =>
    header.replace(/^\d{3} \S+ "(.*)"$/, "$1").replace(/\\(.)/g, "$1"),
  );
}
