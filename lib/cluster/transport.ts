import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { textAt, type Json } from "@/lib/kube/json";
import { parseJson } from "@/lib/kube/json-text";
import { messageOf } from "@/lib/runtime/errors";
import { metrics, statusClass } from "@/lib/runtime/metrics";
import { CredentialSource, type Credentials } from "./credentials";
import { ClusterError, errorOfAnswer, hasStatus, isBudgetRefusal, isClusterError } from "./error";
import { identityPath, mismatchOf, type Marks } from "./identity";
import type { Source } from "./kubeconfig";
import { nextConnection, open, type Request } from "./request";

export type Answer = { text: string; warnings: string[] };
export type Timing = { timeoutMs: number; retryDelayMs: number };

const defaultTiming: Timing = { timeoutMs: 30_000, retryDelayMs: 100 };
const tries = 4;
// A proxy that closes each connection after one answer never leaves one that has been asked.
const questionsBeforeWrite = 2;
const longestRetryAfterMs = 10_000;

type Exchange = { response: IncomingMessage; socket: Socket; text: string };
type Reading = { read?: (response: IncomingMessage) => Promise<string>; signal?: AbortSignal; using?: Credentials };

const identityRequest: Request = { method: "GET", path: identityPath, repeatable: true };

/** Plain JSON over one keep-alive agent. The generated clients open a connection for each call, and drop fields. */
export class Transport {
  readonly cluster: string;
  /** The identity that the configuration file gives the cluster. Every request is held to it. */
  readonly pinnedIdentity: string | undefined;
  readonly #credentials: CredentialSource;
  readonly #marksOn = new WeakMap<Socket, Marks>();
  #known: { credentials: Credentials; marks: Promise<Marks> } | undefined;

  constructor(
    source: Source & { identity?: string },
    private readonly timing: Timing = defaultTiming,
  ) {
    this.cluster = source.name;
    this.pinnedIdentity = source.identity;
    this.#credentials = new CredentialSource(source, timing.timeoutMs);
  }

  /** Throws a ClusterError unless the answer is a success. */
  async send(request: Request): Promise<Answer> {
    const { response, text } = await this.#retrying(request, async () => this.#accepted(await this.#timed(request)));
    return { text, warnings: warningsOf(response) };
  }

  /** The lines of an answer as they arrive, until it ends or `signal` is aborted. It is never sent twice. */
  async stream(request: Request, signal: AbortSignal, onLine: (line: string) => void): Promise<void> {
    const read = async (response: IncomingMessage): Promise<string> => {
      if (response.statusCode !== 200) return readText(response);
      for await (const line of createInterface({ input: response })) onLine(line);
      return "";
    };
    this.#accepted(await this.#exchange(request, { read, signal }));
  }

  /** Asks which cluster is at the other end now. */
  readMarks(): Promise<Marks> {
    return this.#retrying(identityRequest, async () => {
      const credentials = await this.#credentials.current().catch((error: unknown) => {
        throw this.#unreachable(error);
      });
      // Other requests go on by what is known, and do not wait for this one.
      const marks = await this.#fetchMarks(credentials);
      this.#known = { credentials, marks: Promise.resolve(marks) };
      return marks;
    });
  }

  /** For a transport that has been replaced: requests under way finish, and no other starts. */
  retire(): void {
    this.#credentials.retire();
  }

  close(): void {
    this.#credentials.close();
  }

  async #retrying<Result>(request: Request, send: () => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt += 1) {
      try {
        return await send();
      } catch (error) {
        if (attempt === tries || !isClusterError(error) || !mayRetry(request, error)) throw error;
        const backOffMs = this.timing.retryDelayMs * 2 ** (attempt - 1) * (0.5 + Math.random());
        await sleep(Math.max(Math.min(error.retryAfterMs, longestRetryAfterMs), backOffMs));
      }
    }
  }

  async #timed(request: Request): Promise<Exchange> {
    const stopTimer = metrics().clusterRequests.startTimer({ cluster: this.cluster });
    let exchange: Exchange | undefined;
    try {
      return (exchange = await this.#exchange(request));
    } finally {
      stopTimer({ code: statusClass(exchange?.response.statusCode) });
    }
  }

  #accepted(exchange: Exchange): Exchange {
    const { statusCode = 0, headers } = exchange.response;
    if (statusCode >= 200 && statusCode < 300) return exchange;
    const retryAfterMs = Number(headers["retry-after"]) * 1000 || 0;
    throw Object.assign(errorOfAnswer(this.cluster, statusCode, statusOf(exchange.text)), { retryAfterMs });
  }

  #unreachable(error: unknown): ClusterError {
    const cause = causeOf(error).replace(/\.$/, "");
    return new ClusterError("cluster-unreachable", `The cluster ${this.cluster} cannot be reached: ${cause}.`);
  }

  #uidIn(exchange: Exchange): Marks["uid"] {
    try {
      const uid = textAt(statusOf(this.#accepted(exchange).text), "metadata", "uid");
      if (uid) return uid;
    } catch (error) {
      if (hasStatus(error, 403)) return error;
      throw error;
    }
    throw new ClusterError("cluster-error", `The cluster ${this.cluster} does not answer as Kubernetes does.`);
  }

  async #fetchMarks(credentials: Credentials): Promise<Marks> {
    const exchange = await this.#exchange(identityRequest, { using: credentials });
    const marks = { uid: this.#uidIn(exchange), address: credentials.address };
    this.#marksOn.set(exchange.socket, marks);
    return marks;
  }

  /** A new connection can reach another cluster while old ones last, so a write takes one that has been asked. */
  #needsQuestion(credentials: Credentials, { identity, repeatable }: Request): boolean {
    if (repeatable || !identity) return false;
    const socket = nextConnection(credentials);
    const marks = socket && this.#marksOn.get(socket);
    return !marks || mismatchOf(this.cluster, marks, identity) !== undefined;
  }

  #requireSame(marks: Marks, { identity }: Request): void {
    for (const expected of [this.pinnedIdentity ?? [], identity ?? []].flat()) {
      const mismatch = mismatchOf(this.cluster, marks, expected);
      if (mismatch) throw mismatch;
    }
  }

  #knownMarks(credentials: Credentials): Promise<Marks> {
    if (this.#known?.credentials === credentials) return this.#known.marks;
    const marks = this.#fetchMarks(credentials);
    this.#known = { credentials, marks };
    marks.catch(() => (this.#known = undefined));
    return marks;
  }

  /** The check and the request use the same credentials, so no edit of the kubeconfig can come between them. */
  async #credentialsFor(request: Request): Promise<Credentials> {
    const credentials = await this.#credentials.current();
    if (this.pinnedIdentity ?? request.identity) this.#requireSame(await this.#knownMarks(credentials), request);
    return credentials;
  }

  async #exchange(request: Request, { read = readText, signal, using }: Reading = {}): Promise<Exchange> {
    const timeoutMs = request.timeoutMs ?? this.timing.timeoutMs;
    const deadline = new AbortController();
    const abort = (): void => deadline.abort();
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    const ask = async (): Promise<IncomingMessage> => {
      const credentials = using ?? (await this.#credentialsFor(request));
      for (let asked = 0; asked < questionsBeforeWrite && this.#needsQuestion(credentials, request); asked += 1)
        this.#requireSame(await this.#fetchMarks(credentials), request);
      // Once a connection has ended, another cluster may answer at the same address.
      const response = await open(credentials, request, deadline.signal, () => (this.#known = undefined));
      if (response.statusCode === 401) this.#credentials.refused(credentials);
      return response;
    };
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        deadline.signal.addEventListener("abort", reject);
        ask().then(resolve, reject);
      });
      return { response, socket: response.socket, text: await read(response) };
    } catch (error) {
      if (isClusterError(error)) throw error;
      if (!deadline.signal.aborted) throw this.#unreachable(error);
      const { waitingFor } = this.#credentials;
      const silent = waitingFor ? `${this.cluster} cannot be reached: ${waitingFor}` : this.cluster;
      throw new ClusterError("cluster-timeout", `The cluster ${silent} did not answer within ${timeoutMs / 1000} s.`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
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
