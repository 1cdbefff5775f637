import { pino, type Logger } from 'pino';

export type { Logger };

/** JSON lines on standard error. Log messages, never error objects: their causes may hold secrets. */
export const createLogger = (level: string): Logger =>
  pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    process.stderr,
  );
