import { clusters } from '../../../api/cluster.ts';
import { distributions, type Distribution } from '../../../api/distribution.ts';
import { recordsIn } from '../../../common/json.ts';
import { toMember } from '../../../members/cluster/to-member.ts';
import type { Lifecycle } from '../../../runtime/lifecycle.ts';
import { runsOnce } from '../../health/runs.ts';
import { clusterConditions, stagedConditions, type DeliveryDetails } from '../../status/summary.ts';
import { namedTargets } from '../../sync/delivery-plan.ts';
import {
  approvalsAndControlsOf,
  deliveryInputs,
  deliveryStatusOf,
  findUnrestored,
  describeInventory,
  messageWithReleased,
  type DeliveryInputs,
} from '../shared.ts';

export const distributionLifecycle: Lifecycle<
  Distribution,
  DeliveryInputs & { deploy: boolean; selectsNothing?: true },
  DeliveryDetails
> = {
  kind: distributions,
  finalizers: ['distribution.finalizers.hextech.io'],
  approval: approvalsAndControlsOf,
  describeLeftovers: describeInventory,
  missingAfterRestore: findUnrestored,
  fullMessage: messageWithReleased,
  keepsStatusFor({ spec: { rollout, resource }, status }) {
    const hasRuns = [resource, ...recordsIn(resource.items)].some(({ apiVersion, kind }) =>
      runsOnce({ apiVersion: String(apiVersion), kind: String(kind) }),
    );
    return rollout || hasRuns || status?.copies?.some(({ runs, revision }) => runs ?? revision)
      ? 'any spec'
      : undefined;
  },

  async readInputs(distribution, hub) {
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
      ...deliveryInputs(distribution, fleet, ({ name, state }) =>
        named.size > 0
          ? named.has(name)
          : spec.targets.all === true && (state === 'Approved' || state === 'Offline'),
      ),
    };
  },

  hasOwnConditions: true,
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
        ? stagedConditions(details.results, rollout.revision, conditions, now)
        : clusterConditions(details.results, conditions, now),
    };
  },

  lastReport: ({ status }) =>
    status?.phase && {
      state: status.phase,
      reason: status.reason ?? '',
      message: status.message ?? '',
    },
};
