import { z } from 'zod';

export const problemsOf = (error: Pick<z.ZodError, 'issues'> | undefined): string[] =>
  error?.issues.map(({ path, message }) =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
  ) ?? [];
