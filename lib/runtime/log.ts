import { format, stripVTControlCharacters } from "node:util";
import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from "pino";

export type Log = Logger;

export function createLog(level = process.env.COUNTERSIGN_LOG_LEVEL || "info", to?: DestinationStream): Log {
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    // By default pino holds lines back, so a killed server would lose its last audit hashes.
    to ?? destination({ sync: true }),
  );
}

/** Next.js and other libraries print through the console, and an error there would take a line for each stack frame. */
export function sendConsoleTo(log: Log): void {
  const levels = { debug: "debug", log: "info", info: "info", warn: "warn", error: "error" } as const;
  for (const method of ["debug", "log", "info", "warn", "error"] as const) {
    console[method] = (...parts: unknown[]) => log[levels[method]](stripVTControlCharacters(format(...parts)).trim());
  }
}
