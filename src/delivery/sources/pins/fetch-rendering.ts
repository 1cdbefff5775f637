import type { PinnedRevision } from '../../../api/source.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import { isApplication, type Deliverable } from '../../content/content.ts';
import { fetchPin } from './pin.ts';
import { PinnedRendering } from './pinned-rendering.ts';
import { fetchRenders, NO_RENDERS } from './renders.ts';

/** What the hub stores for the object, oldest first. */
export const pinnedRevisionsOf = (object: Deliverable): PinnedRevision[] =>
  (isApplication(object) ? undefined : object.status?.source?.pinned) ?? [];

/** Undefined if the pin is gone from the hub. Renders that are gone are left out, and so are made again. */
export async function fetchPinnedRendering(
  hub: ObjectReader,
  object: Deliverable,
  id: string,
): Promise<PinnedRendering | undefined> {
  const revision = pinnedRevisionsOf(object).find(({ pin }) => pin === id);
  if (!revision) return undefined;
  const [pin, renders] = await Promise.all([
    fetchPin(hub, revision.pin),
    revision.renders ? fetchRenders(hub, revision.renders) : undefined,
  ]);
  return pin && new PinnedRendering(id, pin, renders ?? NO_RENDERS);
}

/** Of every stored revision that is a chart, newest first. */
export async function fetchChartRenderings(
  hub: ObjectReader,
  object: Deliverable,
): Promise<PinnedRendering[]> {
  const newestFirst = pinnedRevisionsOf(object).toReversed();
  const found = await Promise.all(
    newestFirst.map(
      async ({ pin }) =>
        (await fetchPin(hub, pin))?.chart && fetchPinnedRendering(hub, object, pin),
    ),
  );
  return found.filter((rendering) => rendering !== undefined);
}
