const patienceMs = 3000;

/** For probes. Undefined if the query failed or took too long: a database that is cut off never even refuses. */
export function answeredInTime<Answer>(query: Promise<Answer>): Promise<Answer | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), patienceMs);
    query.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}
