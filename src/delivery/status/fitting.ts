// Beside a very large spec, a status gives up what only informs people, so that what Slipway relies on can still be stored.
import type { Deliverable } from '../content/content.ts';
import { authoredBytesOf, MAX_STORED_BYTES, storedBytesOf } from '../intent/hub-size.ts';

type Status = NonNullable<Deliverable['status']>;

/** For the rest of the metadata, the message, and what is added to status between two reports. */
const SPARE_BYTES = 8 * 1024;

/** The least useful goes first. */
const SAVINGS: ((status: Status) => object)[] = [
  (status) => withClusterConditions(status, ({ status: value }) => value !== 'True'),
  () => ({ applicationDetails: undefined }),
  ({ released }) => ({ released: released?.slice(-1) }),
  (status) => withClusterConditions(status, () => false),
  ({ copies }) => ({ copies: copies?.map((group) => ({ ...group, message: undefined })) }),
  () => ({ released: undefined }),
];

function withClusterConditions(
  { conditions }: Status,
  keeps: (condition: { status: string }) => boolean,
): object {
  if (!conditions || Array.isArray(conditions)) return {};
  return {
    conditions: Object.fromEntries(Object.entries(conditions).filter(([, each]) => keeps(each))),
  };
}

export function fittedStatus<S extends Deliverable['status']>(object: Deliverable, status: S): S {
  const room = MAX_STORED_BYTES - SPARE_BYTES - authoredBytesOf(object);
  let fitted = status;
  for (const save of SAVINGS) {
    if (!fitted || storedBytesOf(fitted) <= room) break;
    fitted = { ...fitted, ...save(fitted) };
  }
  return fitted;
}
