import { applications } from '../../api/application.ts';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../api/cluster-update-claim.ts';
import { clusters } from '../../api/cluster.ts';
import { distributions } from '../../api/distribution.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import type { Kind } from '../../api/kind.ts';
import { required } from '../../common/failures.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode, retryOnConflict } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { fetchTarget, targetError, type Target } from '../hub/targets.ts';
import type { Decision, PlanDecision } from './decision.ts';
import { planClaimDecision, planClusterDecision, planUpdateClaimDecision } from './objects.ts';
import { planRolloutApproval, planUpgradeApproval } from './stages.ts';

interface Approvable {
  kind: Kind;
  plan: PlanDecision<KubeObject>;
  /** The role that lets someone other than an administrator decide. */
  role?: string;
}

const approvable = <T extends KubeObject>(
  kind: Kind<T>,
  plan: PlanDecision<T>,
  role?: string,
): Approvable => ({ kind, plan: plan as PlanDecision<KubeObject>, role });

const WHOLE_OBJECTS = [
  approvable(clusterClaims, planClaimDecision, 'slipway-approver'),
  approvable(clusterUpdateClaims, planUpdateClaimDecision, 'slipway-approver'),
  approvable(clusters, planClusterDecision),
];

const STAGED = [
  approvable(distributions, planRolloutApproval, 'slipway-release-approver'),
  approvable(applications, planRolloutApproval, 'slipway-release-approver'),
  approvable(fleetUpgrades, planUpgradeApproval, 'slipway-release-approver'),
];

/** A stage cannot be rejected. */
const ACCEPTS = { Approved: [...WHOLE_OBJECTS, ...STAGED], Rejected: WHOLE_OBJECTS };

export const kindsThatAccept = (answer: Decision['answer']): Kind[] =>
  ACCEPTS[answer].map(({ kind }) => kind);

/** Writes a decision into the target's status. Returns what to tell the user, after the target's name. */
export function recordDecision(hub: KubeClient, target: Target, given: Decision): Promise<string> {
  const { plan, role } = required(
    ACCEPTS[given.answer].find(({ kind }) => kind === target.kind),
    `a way to decide on a ${target.kind.kind}`,
  );
  let decision = given;
  return retryOnConflict(async () => {
    const object = await fetchTarget(hub, target);
    const { generation, resourceVersion } = object.metadata;
    if (decision.generation !== undefined && decision.generation !== generation) {
      throw targetError(
        target,
        `is at generation ${generation}, not ${decision.generation}; read it again before you decide`,
      );
    }
    const { status, outcome, chosen } = plan(object, decision, target);
    // A retry after a conflict must decide on the same spec, revision and stage as the first try.
    decision = { ...decision, ...chosen, generation };
    if (status) {
      await hub
        .patch(target.kind, target.key, { metadata: { resourceVersion }, status }, 'status')
        .catch((error: unknown) => {
          throw explainWriteError(error, role);
        });
    }
    return outcome;
  });
}

/** The words that the API server puts before the message of an admission policy or a CRD's rule. */
const RULE_PREFIX = /^.*?(?:denied request|Invalid value[^:]*(?:: "object")?): /;

function explainWriteError(error: unknown, role: string | undefined): unknown {
  if (!hasCode(error, 403, 422)) return error;
  // A rule that refuses a write gives a cause. RBAC gives none.
  const brokeRule = Boolean(error.status.details?.causes?.length);
  if (brokeRule) return new Error(error.message.replace(RULE_PREFIX, ''));
  return role ? new Error(`${error.message}; this decision takes the role ${role}`) : error;
}
