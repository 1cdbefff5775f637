// These are writes to the hub rather than signals, so they fall under its RBAC and survive anything.
import { annotations } from '../domain/names.ts';
import type { Report } from '../domain/status.ts';
import { kindsWithLifecycle, lifecycles } from '../lifecycles/index.ts';
import { isPaused } from '../lifecycles/lifecycle.ts';
import { describeTarget, fetchTarget, openHub, parseTarget, type HubOptions } from './hub.ts';
import { say } from './output.ts';

interface Steering {
  annotation: string;
  value: () => string | null;
  /** What to tell the user, given how the object stood. */
  outcome: (before: { isPaused: boolean; report?: Report }) => string;
}

/** Reasons that only a decision or an edit changes. */
const NOTHING_TO_RETRY = ['AwaitingApproval', 'Rejected', 'ClusterDeleted', 'DeployDisabled'];

const steer =
  ({ annotation, value, outcome }: Steering) =>
  async (text: string, options: HubOptions): Promise<void> => {
    const { hub, namespace } = openHub(options);
    const target = parseTarget(text, kindsWithLifecycle, namespace);
    const object = await fetchTarget(hub, target);
    await hub.patch(target.kind, target.key, {
      metadata: { annotations: { [annotation]: value() } },
    });
    const report = lifecycles[target.kind.kind].lastReport(object);
    say(`${describeTarget(target)} ${outcome({ isPaused: isPaused(object), report })}`);
  };

export const retry = steer({
  annotation: annotations.retry,
  value: () => new Date().toISOString(),
  outcome(before) {
    if (before.isPaused) return 'is paused; it will be tried again after "slipway resume"';
    const { reason = '', message } = before.report ?? {};
    return NOTHING_TO_RETRY.includes(reason)
      ? `has nothing to retry. ${message}`
      : 'will be tried again';
  },
});

export const pause = steer({
  annotation: annotations.paused,
  value: () => 'true',
  outcome: (before) => (before.isPaused ? 'is paused already' : 'paused'),
});

export const resume = steer({
  annotation: annotations.paused,
  value: () => null,
  outcome: (before) => (before.isPaused ? 'resumed' : 'was not paused'),
});
