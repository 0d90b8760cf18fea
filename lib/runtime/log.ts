import { pino, stdTimeFunctions, type Logger } from "pino";

export type Log = Logger;

export function createLog(): Log {
  return pino({
    level: process.env.COUNTERSIGN_LOG_LEVEL || "info",
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
}
