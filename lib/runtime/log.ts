import { pino, stdTimeFunctions, type Logger } from "pino";

export type Log = Logger;

export function createLog(level = process.env.COUNTERSIGN_LOG_LEVEL || "info"): Log {
  return pino({
    level,
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
}
