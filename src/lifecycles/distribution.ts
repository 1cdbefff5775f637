import { clusters } from '../api/cluster.ts';
import { distributions, type Distribution } from '../api/distribution.ts';
import { namedTargets } from '../domain/delivery-plan.ts';
import {
  clusterConditions,
  stagedConditions,
  type DeliveryDetails,
} from '../domain/delivery-status.ts';
import { recordsIn } from '../domain/json.ts';
import { runsOnce } from '../domain/runs.ts';
import {
  decisionsOn,
  deliveryFacts,
  deliveryStatusOf,
  findUnrestored,
  remainsOf,
  withReleased,
  type DeliveryFacts,
} from './delivery.ts';
import type { Lifecycle } from './lifecycle.ts';
import { toMember } from './member.ts';

export const distributionLifecycle: Lifecycle<
  Distribution,
  DeliveryFacts & { deploy: boolean; selectsNothing?: true },
  DeliveryDetails
> = {
  kind: distributions,
  finalizers: ['distribution.finalizers.hextech.io'],
  approval: decisionsOn,
  remains: remainsOf,
  missingAfterRestore: findUnrestored,
  fullMessage: withReleased,
  keepsStatusFor({ spec: { rollout, resource }, status }) {
    const hasRuns = [resource, ...recordsIn(resource.items)].some(({ apiVersion, kind }) =>
      runsOnce({ apiVersion: String(apiVersion), kind: String(kind) }),
    );
    return rollout || hasRuns || status?.copies?.some(({ runs, revision }) => runs ?? revision)
      ? 'any spec'
      : undefined;
  },

  async gather(distribution, hub) {
    const { metadata, spec } = distribution;
    const named = new Set(namedTargets(spec.targets));
    const readsLabels = (spec.rollout ?? spec.overrides) !== undefined;
    const fleet = (await hub.list(clusters)).map((cluster) => ({
      ...toMember(cluster, metadata.namespace ?? ''),
      ...(!readsLabels && { labels: undefined }),
    }));
    return {
      deploy: spec.deploy,
      selectsNothing: (named.size === 0 && !spec.targets.all) || undefined,
      ...deliveryFacts(distribution, fleet, ({ name, state }) =>
        named.size > 0
          ? named.has(name)
          : spec.targets.all === true && (state === 'Approved' || state === 'Offline'),
      ),
    };
  },

  toStatus(distribution, { state, reason, details }, now) {
    const status = {
      ...distribution.status,
      phase: state,
      reason,
      ...deliveryStatusOf(distribution, details, now),
    };
    if (!details) return status;
    const { conditions, rollout } = status;
    return {
      ...status,
      conditions: rollout
        ? stagedConditions(details.verdicts, rollout.revision, conditions, now)
        : clusterConditions(details.verdicts, conditions, now),
    };
  },

  lastReport: ({ status }) =>
    status?.phase && {
      state: status.phase,
      reason: status.reason ?? '',
      message: status.message ?? '',
    },
};
