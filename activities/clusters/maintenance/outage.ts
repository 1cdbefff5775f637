// What a health check does when the cluster's API server does not answer.
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import type { Blocker } from '../../../src/clusters/maintenance/actions.ts';
import { credentialsDueAt, nextReviewAt } from '../../../src/clusters/maintenance/health-status.ts';
import { describeOutage, outageRecheckTime } from '../../../src/clusters/maintenance/outage.ts';
import { messageOf } from '../../../src/common/failures.ts';
import { ApiError, UnreachableError } from '../../../src/kube/errors.ts';
import type { ControlPlaneScope } from './control-plane.ts';

export const isOutage = (error: unknown): boolean =>
  error instanceof UnreachableError || (error instanceof ApiError && error.code >= 500);

export async function recordOutage(scope: ControlPlaneScope, checkedAt: string): Promise<void> {
  // A certificate can be renewed during an outage. The rest is tried again when the cluster answers.
  const { renewsAt } = scope.cluster.status?.credentials ?? {};
  const now = Date.parse(checkedAt);
  await scope.recordStatus(({ outage }) => {
    const unreachableSince = outage?.unreachableSince ?? checkedAt;
    const recheckAt = outageRecheckTime(Date.parse(unreachableSince), now);
    const reviewAt = nextReviewAt([credentialsDueAt({ renewsAt }, now), recheckAt], now);
    return { checkedAt, readyNodes: undefined, outage: { unreachableSince }, reviewAt };
  });
}

export async function explainOutage(
  { provider, account }: ControlPlaneScope,
  cluster: ProvisionedCluster,
  error: unknown,
): Promise<Blocker> {
  // The platform may be down too, which must not hide the outage.
  const explanation = await provider.explainOutage?.().catch(() => undefined);
  return describeOutage({
    cluster,
    hasBackups: account.spec.backups !== undefined,
    instances: await provider.findMachines().catch(() => undefined),
    cause: `${messageOf(error)}${explanation ? `. ${explanation}` : ''}`,
  });
}
