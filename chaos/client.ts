import { setTimeout as sleep } from "node:timers/promises";

export type Answer<Body> = { status: number; body: Body };
export type Client = <Body>(account: string, path: string, body?: object, key?: string) => Promise<Answer<Body>>;

const patienceMs = 15_000;

/** Asks the servers in turn until one of them answers for itself, as a script behind a load balancer would. */
export function clientOf(urls: string[], logins: Record<string, { token: string }>, deadline: AbortSignal): Client {
  let turn = 0;
  return async (account, path, body, key) => {
    const headers = { authorization: `Bearer ${logins[account]?.token}`, ...(key && { "idempotency-key": key }) };
    for (;;) {
      const answer = await fetch(`${urls[turn++ % urls.length]}/api/v1${path}`, {
        method: body ? "POST" : "GET",
        headers,
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(patienceMs),
      })
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch(() => undefined);
      if (answer && answer.status < 500 && answer.status !== 429) return answer;
      await sleep(300, undefined, { signal: deadline });
    }
  };
}
