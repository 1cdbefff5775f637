// How a restore asks for its approval, and how the decision is written into status.
import { registeredName } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { ApprovalRules } from '../../runtime/approvals/rules.ts';
import { currentRequestOf, requestOf } from './state.ts';

export const restoreApprovalRules: ApprovalRules<ProvisionedCluster> = {
  mayAsk: (cluster) =>
    cluster.status?.restoreRequest !== undefined || requestOf(cluster) !== undefined,

  requestsOf(cluster) {
    const { state, effects } = currentRequestOf(cluster) ?? {};
    if (state !== 'Awaiting' || !effects) return [];
    const { name, namespace } = cluster.metadata;
    const { change, summary } = effects;
    return [{ topic: 'Restore', change, summary, clusters: [registeredName(name, namespace)] }];
  },

  fetchDiff: (cluster) => Promise.resolve(currentRequestOf(cluster)?.effects?.details ?? ''),

  statusAfter(cluster, { topic, change }, { answer, by, reason }) {
    const request = currentRequestOf(cluster);
    if (topic !== 'Restore' || request?.effects?.change !== change) return undefined;
    if (request.state === answer) return cluster.status;
    if (request.state !== 'Awaiting') return undefined;
    const message =
      answer === 'Rejected' ? `${by} rejected it${reason ? ` (${reason})` : ''}` : undefined;
    return { ...cluster.status, restoreRequest: { ...request, state: answer, message } };
  },

  // Only Slipway writes the status of a ProvisionedCluster, so every decision comes from an Approval.
  decisionsIn: () => [],
};

/** For `Lifecycle.approval`: a new request, and a decision on it, each interrupt whatever the workflow is doing. */
export function restoreDecisionOf(cluster: ProvisionedCluster): string | undefined {
  const request = requestOf(cluster);
  const state = currentRequestOf(cluster)?.state;
  return request && JSON.stringify([request, state === 'Approved', state === 'Rejected']);
}
