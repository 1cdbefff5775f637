import { AnswerTooLarge } from './answer-body.ts';
import { UnreachableError } from './errors.ts';

const PAGE_SIZE = 500;
/** Every page counts as full. Without a limit, a server that always promises more would be asked for ever. */
const MAX_OBJECTS = 1_000_000;

export interface Page<T> {
  items: T[];
  /** The same for all pages of a list. */
  resourceVersion: string;
}

interface ListAnswer<T> {
  metadata: { resourceVersion: string; continue?: string };
  items: T[] | null;
}

/** Follows a list from page to page. `fetchPage` gets the parameters to add to its query. */
export async function* fetchPages<T>(
  server: string,
  fetchPage: (position: { limit: string; continue?: string }) => Promise<ListAnswer<T>>,
  pageSize = PAGE_SIZE,
): AsyncGenerator<Page<T>> {
  let limit = pageSize;
  let token: string | undefined;
  for (let asked = 0; asked < MAX_OBJECTS; asked += limit) {
    const answer = await fetchPage({ limit: String(limit), continue: token }).catch(
      (error: unknown) => {
        const isTooLarge =
          error instanceof UnreachableError && error.cause instanceof AnswerTooLarge;
        if (!isTooLarge || limit === 1) throw error;
      },
    );
    if (!answer) {
      // Someone's large objects must not keep everyone's from being listed.
      limit = Math.ceil(limit / 5);
      continue;
    }
    yield { items: answer.items ?? [], resourceVersion: answer.metadata.resourceVersion };
    token = answer.metadata.continue;
    if (!token) return;
  }
  throw new UnreachableError(
    server,
    `its list is longer than the limit of ${MAX_OBJECTS.toLocaleString('en')} objects`,
  );
}
