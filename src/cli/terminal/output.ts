import { styleText } from 'node:util';

/** Something to show: `data` for `-o json`, and `text` for people. */
export interface View {
  data: object;
  text: string;
  /** Ends a watch. */
  exitCode?: number;
}

/** Messages come from users, members and clouds, and must not be able to drive the terminal. */
export const printable = (text: string): string =>
  text.replaceAll(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, (character) =>
    character === '\t' ? ' ' : '\uFFFD',
  );

const oneLine = (text: string): string => text.replaceAll(/\s*\n\s*/g, ' ');

export const say = (text = ''): void => console.log(printable(text));

export const heading = (text: string): void => console.log(styleText('bold', printable(text)));

export const complain = (text: string): void => console.error(printable(text));

/** Columns as kubectl prints them. */
export function table(rows: (string | number | undefined)[][], indent = ''): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(String(cell ?? '-'))));
  const width = (column: number): number =>
    Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const widths = cells[0]?.map((_, column) => width(column)) ?? [];
  return cells
    .map(
      (row) =>
        indent +
        row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('   ')
          .trimEnd(),
    )
    .join('\n');
}

export function duration(ms: number): string {
  const seconds = Math.max(ms, 0) / 1000;
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)}s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)}h` : `${Math.round(seconds / 86_400)}d`;
}

// A reader that has seen enough, such as `head`, is not an error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** Of an Infrastructure that only describes, or an object that another product manages. */
export const NO_WORKFLOW = 'no workflow looks after it; read it with kubectl';

/** Local time, with the date unless it is today's. */
export function clock(time: string | number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toLocaleTimeString('sv') : date.toLocaleString('sv');
}
