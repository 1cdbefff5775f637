import { styleText } from 'node:util';

// A reader that closes the pipe early, such as `head`, is not an error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** Replaces control characters. Messages come from users, members and clouds, and must not control the terminal. */
export const printable = (text: string): string =>
  text.replaceAll(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, (character) =>
    character === '\t' ? ' ' : '\uFFFD',
  );

export const print = (text: string): void => console.log(printable(text));

/** For output that a program reads. It is changed only on its way to a terminal. */
export function printData(text: string): void {
  process.stdout.write(process.stdout.isTTY ? printable(text) : text);
}

export const printHeading = (text: string): void => console.log(styleText('bold', printable(text)));

export const printError = (text: string): void => console.error(printable(text));

export type Row = (string | number | undefined)[];

/** Aligns rows in columns, as kubectl does. An undefined cell is shown as "-". */
export function table(rows: Row[], indent = ''): string {
  const cells = rows.map((row) => row.map((cell) => onOneLine(String(cell ?? '-'))));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) {
      widths[column] = Math.max(widths[column] ?? 0, cell.length);
    }
  }
  const toLine = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('   ');
  return cells.map((row) => indent + toLine(row).trimEnd()).join('\n');
}

const onOneLine = (text: string): string => text.replaceAll(/\s*\n\s*/g, ' ');

/** Joins the parts that are present. */
export const joinPresent = (parts: (string | false | 0 | undefined)[], separator: string): string =>
  parts.filter(Boolean).join(separator);

/** A short form such as `4.2s`, `12m` or `3d`. */
export function formatElapsed(ms: number): string {
  const seconds = Math.max(ms, 0) / 1000;
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)}s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)}m`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)}h`;
  return `${Math.round(seconds / 86_400)}d`;
}

/** Swedish writes dates and times as ISO 8601 does: `2026-01-31 14:05:00`. */
export const ISO_LOCALE = 'sv';

/** The local time, with the date unless it is today. */
export function formatTime(time: string | number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toLocaleTimeString(ISO_LOCALE) : date.toLocaleString(ISO_LOCALE);
}
