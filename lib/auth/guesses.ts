const guessesPerWindow = 10;
const windowMs = 60_000;

export type Guesses = {
  /** Counts a try at this account's password. False once there have been too many. */
  admit(email: string): boolean;
  forget(email: string): void;
};

/** better-auth counts by X-Forwarded-For, which a client can set to anything. This counts by account. */
export function countGuesses(): Guesses {
  const counts = new Map<string, number>();
  const keyOf = (email: string): string => email.slice(0, 254).toLowerCase();
  let windowEnd = 0;
  return {
    admit(email) {
      if (Date.now() >= windowEnd) {
        counts.clear();
        windowEnd = Date.now() + windowMs;
      }
      const count = (counts.get(keyOf(email)) ?? 0) + 1;
      counts.set(keyOf(email), count);
      return count <= guessesPerWindow;
    },
    forget: (email) => void counts.delete(keyOf(email)),
  };
}
