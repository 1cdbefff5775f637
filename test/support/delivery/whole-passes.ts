// Passes with every activity of a delivery, on a fleet in memory, for tests of what the hub records.
import { createDeliveryActivities } from '../../../activities/delivery/index.ts';
import { createDependencies } from '../../../activities/dependencies.ts';
import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import { lifecycleActivities } from '../../../activities/runtime/lifecycle.ts';
import { applications } from '../../../src/api/application.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { summarizeDelivery } from '../../../src/delivery/status/summary.ts';
import { asActivity, clientOf } from '../approvals.ts';
import { ADMIN, memoryFleet } from './memory-fleet.ts';

const DEFAULTS = {
  Distribution: { deploy: true },
  Application: { cloudArea: 'public', environment: 'prod', regions: ['east'] },
};

/** One Distribution or Application, `team/web`, and a worker that can be replaced. */
export const oneDelivery = async ({ kind = 'Distribution', names = ['a'] } = {}) =>
  deliveryOn(await memoryFleet(names), 'web', kind);

/** The same for any name in the namespace `team`, on a fleet that may have others. */
export function deliveryOn(fleet, name, kind = 'Distribution') {
  const resource = kind === 'Application' ? applications : distributions;
  const key = { namespace: 'team', name };
  const subject = { kind, ...key };
  const read = () => fleet.hub.objects.get(`${resource.plural}/team/${name}`);

  /** A worker that remembers nothing. */
  function newWorker() {
    const hub = clientOf(fleet.hub).until(new AbortController().signal);
    const { fleet: clusters, members } = fleet.dependencies;
    const dependencies = { ...createDependencies(hub, [ADMIN]), fleet: clusters, members };
    return {
      ...lifecycleActivities({ ...dependencies, lifecycles }),
      ...createDeliveryActivities(dependencies).local,
    };
  }
  let steps = newWorker();

  /**
   * Returns the inputs that the pass was given. A step that stalls is reported, as the workflow does.
   * `changed` names the members that the copy monitor has signalled, and without it every member is checked.
   */
  const pass = (changed) =>
    asActivity(async () => {
      const seen = await steps.prepareAndObserve(subject);
      const { requestDigest, inputsDigest, inputs } = seen;
      const precondition = { ...subject, requestDigest, inputsDigest };
      try {
        await steps.report(
          precondition,
          seen.awaitingRestore ?? (await sync(precondition, seen, changed)),
        );
      } catch (error) {
        if (error.name !== 'Stalled') throw error;
        const { reason, message } = error;
        await steps.report(precondition, { state: 'Stalled', reason, message });
        return inputs;
      }
      if (seen.deleting) await steps.removeFinalizer(precondition);
      return inputs;
    });

  async function sync(precondition, { inputs, deleting }, changed) {
    if (kind === 'Application' && !deleting) await steps.place(precondition);
    if (inputs.hasProtectedClusters && !deleting) await steps.recordProtection(precondition);
    if (inputs.hasRollout) await steps.planRollout(precondition);
    const results = await steps.tryAllMembers(precondition, undefined, changed);
    const report = summarizeDelivery(results, key.namespace, Date.now());
    // A deletion that finishes at once reports no results.
    return deleting ? { state: 'Deleting', reason: 'Deleting', message: '' } : report;
  }

  const patch = (change, subresource) => fleet.hub.client.patch(resource, key, change, subresource);
  const edit = (spec) =>
    fleet.hub.client.apply(resource, {
      ...read(),
      metadata: { ...read()?.metadata, ...key },
      spec: { ...DEFAULTS[kind], deletionTimeoutSeconds: 300, ...spec },
    });
  return {
    ...fleet,
    key,
    read,
    pass,
    patch,
    edit,
    deliver: (spec) => edit(spec).then(() => pass()),
    retry: (value = 'now') => patch({ metadata: { annotations: { 'slipway.dev/retry': value } } }),
    remove: () => patch({ metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } }),
    restartWorker() {
      steps = newWorker();
    },
    /** The hub's Secrets whose names begin with `prefix`. */
    secrets: (prefix = '') =>
      fleet.hub.all('secrets').filter(({ metadata }) => metadata.name.startsWith(prefix)),
    loseSecret: ({ metadata }) => fleet.hub.objects.delete(`secrets/${ADMIN}/${metadata.name}`),
    /** The requests that the hub gets during `work`, as `METHOD path`. */
    async hubRequestsOf(work) {
      const requests = [];
      fleet.hub.onRequest = ({ method, path }) => void requests.push(`${method} ${path}`);
      await work();
      fleet.hub.onRequest = () => {};
      return requests;
    },
  };
}
