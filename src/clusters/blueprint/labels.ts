// The labels that Slipway gives the Cluster of a cluster that it has built.
import { z } from 'zod';
import type { Labels } from '../../api/cluster-labels.ts';
import type { Cluster } from '../../api/cluster.ts';
import { annotations, markOf } from '../../api/names.ts';
import { omit } from '../../common/json.ts';
import { placementLabels } from '../../members/infrastructure/placement-labels.ts';
import type { Blueprint } from './blueprint.ts';
import { descriptionOf } from './description.ts';

type LabelScope = Pick<Blueprint, 'cluster' | 'account' | 'platform'>;

/** For a key that claims may set, the account's own label is the default. */
export const registeredLabelsOf = ({ cluster, account, platform }: LabelScope): Labels => ({
  ...account.spec.registration.labels,
  ...cluster.spec.clusterLabels,
  ...placementLabels(descriptionOf(cluster, platform)),
  ...markOf(cluster.spec),
});

/** The annotation tells a claim's labels from an administrator's. Unlike managedFields, it survives a restore. */
function claimedLabelsOn(member: Cluster | undefined): Labels {
  try {
    const recorded = member?.metadata.annotations?.[annotations.claimedLabels];
    return z.record(z.string(), z.string()).parse(JSON.parse(recorded ?? '{}'));
  } catch {
    return {};
  }
}

/** The labels of the Cluster whose values came from neither its claim nor its account. */
export function administratorsLabelsOn(
  member: Cluster | undefined,
  { account }: Pick<LabelScope, 'account'>,
): Labels {
  const given = { ...account.spec.registration.labels, ...claimedLabelsOn(member) };
  return Object.fromEntries(
    Object.entries(member?.metadata.labels ?? {}).filter(([key, value]) => given[key] !== value),
  );
}

export interface LabelPlan {
  labels: Labels;
  annotations: Record<string, string>;
  /** The claim's earlier labels. An apply alone would leave them on a Cluster that was restored from a backup. */
  obsoleteKeys: string[];
}

/** What to apply to the Cluster. A value that an administrator has put in the place of a claim's stays. */
export function planLabels(scope: LabelScope, member: Cluster | undefined): LabelPlan {
  const { clusterLabels = {} } = scope.cluster.spec;
  const held = administratorsLabelsOn(member, scope);
  const wanted = registeredLabelsOf(scope);
  const isHeld = (key: string): boolean => Object.hasOwn(held, key) && held[key] !== wanted[key];
  const claimedKeys = Object.keys(clusterLabels);
  const isRecorded = member?.metadata.annotations?.[annotations.claimedLabels] !== undefined;
  return {
    labels: omit(wanted, ...claimedKeys.filter(isHeld)),
    annotations:
      isRecorded || claimedKeys.length > 0
        ? { [annotations.claimedLabels]: JSON.stringify(clusterLabels) }
        : {},
    obsoleteKeys: Object.keys(claimedLabelsOn(member)).filter(
      (key) => !Object.hasOwn(wanted, key) && !isHeld(key),
    ),
  };
}
