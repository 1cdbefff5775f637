// Renders a stored pin for clusters that it has not been rendered for. Nothing is fetched.
import { Stalled } from '../../../src/common/failures.ts';
import { clustersLackingRender } from '../../../src/delivery/intent/due-renders.ts';
import { afterRender } from '../../../src/delivery/intent/source-status.ts';
import { fetchPinnedRendering } from '../../../src/delivery/sources/pins/fetch-rendering.ts';
import { packRenders } from '../../../src/delivery/sources/pins/renders.ts';
import { fetchArchive } from '../../../src/delivery/sources/store/archive.ts';
import { storedAt } from '../../../src/delivery/sources/store/content-store.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { renderPin } from './render-pin.ts';
import { readSourceScope, type DueRender } from './source-work.ts';
import { withSourceWriter } from './source-writer.ts';

/**
 * Each call starts from what the one before has stored, so a cluster has the same generated values in
 * every revision. Returns the errors of the members that did not answer.
 */
export async function renderLate(
  dependencies: DeliveryDependencies,
  precondition: Precondition<'Distribution'>,
  due: DueRender,
): Promise<Map<string, unknown>> {
  const { hub } = dependencies;
  let unanswered = new Map<string, unknown>();
  await withSourceWriter(dependencies, precondition, async ({ store, signal, commit }) => {
    const { live: distribution, fleet } = await readSourceScope(dependencies, precondition);
    const known = await fetchPinnedRendering(hub, distribution, due.pin);
    const names = new Set(due.clusters);
    const named = fleet.filter(({ metadata }) => names.has(metadata.name));
    const clusters = known ? clustersLackingRender(distribution, known, named) : [];
    if (!known?.pin.archive || clusters.length === 0) return;

    const tree = await fetchArchive(hub, known.pin.archive);
    if (!tree) {
      throw new Stalled(
        'RevisionLost',
        `${storedAt(known.pin.archive).source}, which holds the source's files, is gone from the hub; restore it, or run "slipway retry" to fetch the current revision again`,
      );
    }
    const result = await renderPin(dependencies, { distribution, known, tree, clusters, signal });
    ({ unanswered } = result);
    // A cluster that was unregistered leaves its passwords behind no longer than this.
    const registered = new Set(fleet.map(({ metadata }) => metadata.name));
    const { common, clusters: all } = result.rendering.renders;
    const kept = new Map([...all].filter(([name]) => registered.has(name)));
    const renders = await store.hold(packRenders(known.id, { common, clusters: kept }));
    await commit(({ stored }) => afterRender(stored, known.id, renders));
  });
  return unanswered;
}
