import { z } from 'zod';

export const statusSchema = z.object({
  code: z.number().optional(),
  reason: z.string().optional(),
  message: z.string().optional(),
  details: z
    .object({
      kind: z.string().optional(),
      causes: z
        .array(
          z.object({
            reason: z.string().optional(),
            field: z.string().optional(),
            message: z.string().optional(),
          }),
        )
        .optional(),
    })
    .optional(),
});

export type Status = z.infer<typeof statusSchema>;

/** The API server answered, and refused. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  readonly status: Status;
  readonly server?: string;

  constructor(code: number, status: Status, server?: string) {
    super(status.message ?? `the API server answered HTTP ${code}`);
    this.code = code;
    this.status = status;
    this.server = server;
  }

  /** Whether the API server itself says that an object is not there. Any other 404 is about the path. */
  get isObjectMissing(): boolean {
    return this.code === 404 && Boolean(this.status.details?.kind);
  }

  get namespaceIsTerminating(): boolean {
    const causes = this.status.details?.causes ?? [];
    return causes.some(({ reason }) => reason === 'NamespaceTerminating');
  }
}

/** No answer came, so the request may or may not have taken effect. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError';
  readonly server: string;

  constructor(server: string, cause: unknown) {
    super(`cannot reach ${server}: ${describeCause(cause)}`, { cause });
    this.server = server;
  }

  /** Whether it did answer, with a certificate that failed the check. */
  get isUntrusted(): boolean {
    const { code = '' } = this.cause as { code?: string };
    return /CERT|UNABLE_TO_VERIFY/.test(code);
  }
}

function describeCause(cause: unknown): string {
  if (cause instanceof AggregateError) return describeCause(cause.errors[0]);
  if (!(cause instanceof Error)) return String(cause);
  return cause.name === 'TimeoutError' ? 'no answer in time' : cause.message;
}

export const hasCode = (error: unknown, ...codes: number[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.code);

/** For `.catch()`: counts these answers as success. */
export const ignoring =
  (...codes: number[]) =>
  (error: unknown): undefined => {
    if (!hasCode(error, ...codes)) throw error;
    return undefined;
  };

/** Repeats a read-then-write that lost a race against another writer. */
export async function retryOnConflict<T>(readThenWrite: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await readThenWrite();
    } catch (error) {
      if (!hasCode(error, 409) || attempt === 10) throw error;
    }
  }
}
