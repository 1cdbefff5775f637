import type { Cluster } from '../../api/cluster.ts';
import { reportFromConditions } from '../../api/status.ts';
import { hidden } from '../../runtime/approvals/diff.ts';
import { wholeObjectRules } from '../../runtime/approvals/whole-object.ts';
import { decisionOnCluster } from './backup-annotations.ts';

/** The fields of the spec that hold credentials, or may. */
const PRIVATE_FIELDS = ['caData', 'certData', 'keyData', 'token', 'proxyURL'];

export const clusterApprovalRules = wholeObjectRules<Cluster>({
  isWaiting: (cluster) => decisionOnCluster(cluster) === 'Pending',

  describe: ({ metadata: { name, labels }, spec = {} }) => ({
    summary: `add cluster ${name} to the fleet`,
    clusters: [name],
    after: {
      labels,
      ...Object.fromEntries(
        Object.entries(spec).map(([field, value]) => [
          field,
          PRIVATE_FIELDS.includes(field) ? hidden(value, value, 'after') : value,
        ]),
      ),
    },
  }),

  answerIn(cluster) {
    const decision = decisionOnCluster(cluster);
    return decision === 'Pending' ? undefined : decision;
  },

  originOf({ status }, answer) {
    const last = reportFromConditions(status?.conditions)?.reason;
    // A Cluster that has its answer before its first report was built or restored, and never waited.
    if (last === undefined || last === 'Paused') return { isNew: false };
    const wasUnapproved = last === 'AwaitingApproval' || last === 'Rejected';
    return { isNew: answer === 'Approved' ? wasUnapproved : last !== 'Rejected' };
  },

  refusalOf: () => undefined,
  fieldsFor: (_cluster, { answer }) => ({ state: answer }),
});
