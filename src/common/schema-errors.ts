import { z } from 'zod';
import { formatList, truncate } from './text.ts';

export const problemsOf = (error: Pick<z.ZodError, 'issues'> | undefined): string[] =>
  error?.issues.map(({ path, message }) =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
  ) ?? [];

/** The first few problems, for a message. A text of a few kilobytes can have thousands. */
export const summarizeProblems = ({ issues }: Pick<z.ZodError, 'issues'>): string =>
  formatList(problemsOf({ issues }).map((problem) => truncate(problem, 200)));
