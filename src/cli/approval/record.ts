import { applications } from '../../api/application.ts';
import { approvals, MAX_REASON_LENGTH, type Approval } from '../../api/approval.ts';
import { distributions } from '../../api/distribution.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import type { Kind } from '../../api/kind.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { required } from '../../common/failures.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { subjectKeyOf } from '../../runtime/approvals/objects.ts';
import { fetchTarget, targetError, type Target } from '../hub/targets.ts';
import type { GivenDecision, PreparedDecision } from './decision.ts';
import { prepareStageDecision } from './stages.ts';
import { prepareWholeDecision, wholeKinds } from './whole-objects.ts';

const subjectKinds: Kind[] = [
  ...wholeKinds,
  distributions,
  applications,
  fleetUpgrades,
  provisionedClusters,
];

export const decidableKinds: Kind[] = [...subjectKinds, approvals];

/** Finds what the decision is about. Undefined if the target has this answer already. */
export async function prepareDecision(
  hub: KubeClient,
  target: Target,
  given: GivenDecision,
): Promise<PreparedDecision | undefined> {
  if ((given.reason?.length ?? 0) > MAX_REASON_LENGTH) {
    throw new Error(`--reason may have at most ${MAX_REASON_LENGTH} characters; shorten it`);
  }
  const named = target.kind === approvals ? await fetchUndecided(hub, target) : undefined;
  const subject = named ? subjectOf(named) : target;
  const prepare = wholeKinds.includes(subject.kind) ? prepareWholeDecision : prepareStageDecision;
  return prepare(hub, subject, given, named).catch((error: unknown) => {
    throw explainRefusal(error, subject.kind.kind);
  });
}

/** Writes the decision into the Approval, in the caller's name. */
export async function writeDecision(
  hub: KubeClient,
  prepared: PreparedDecision,
  { answer, reason }: GivenDecision,
): Promise<void> {
  const { metadata, spec } = prepared.approval;
  const by = await fetchUserName(hub);
  const decision = { answer, by, reason: reason || undefined, at: new Date().toISOString() };
  try {
    if (metadata.uid) await hub.patch(approvals, metadata, { spec: { decision } });
    else await hub.create(approvals, { metadata, spec: { ...spec, decision } });
  } catch (error) {
    if (!hasCode(error, 404)) throw explainRefusal(error, spec.subject.kind);
    throw new Error(
      `${spec.subject.kind} ${spec.subject.name} has changed, and no longer asks for this; read it again before you decide`,
      { cause: error },
    );
  }
  await prepared.afterwards?.();
}

/** Decides without showing the change, for commands that have just made it. */
export async function recordDecision(
  hub: KubeClient,
  target: Target,
  given: GivenDecision,
): Promise<void> {
  const prepared = await prepareDecision(hub, target, given);
  if (prepared) await writeDecision(hub, prepared, given);
}

async function fetchUndecided(hub: KubeClient, { key }: Target): Promise<Approval> {
  const target = { kind: approvals, key };
  const approval = await fetchTarget(hub, target);
  const { decision } = approval.spec;
  if (!decision) return approval;
  throw targetError(
    target,
    `was ${decision.answer.toLowerCase()} by ${decision.by}, and a decision cannot be changed`,
  );
}

function subjectOf(approval: Approval): Target {
  const { subject } = approval.spec;
  const kind = required(
    subjectKinds.find((each) => each.kind === subject.kind),
    `the kind ${subject.kind}`,
  );
  return { kind, key: subjectKeyOf(approval, kind) };
}

/** Asks the hub, as `kubectl auth whoami` does. */
async function fetchUserName(hub: KubeClient): Promise<string> {
  const review = await hub.send<{ status: { userInfo: { username: string } } }>({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
  });
  return review.status.userInfo.username;
}

/** The words that the API server puts before the message of an admission policy or a CRD's rule. */
const RULE_PREFIX = /^.*?(?:denied request|Invalid value[^:]*(?:: "object")?): /;

const ROLES: Partial<Record<string, string>> = {
  ClusterClaim: 'slipway-approver',
  ClusterUpdateClaim: 'slipway-approver',
  ProvisionedCluster: 'slipway-approver',
  Distribution: 'slipway-release-approver',
  Application: 'slipway-release-approver',
  FleetUpgrade: 'slipway-release-approver, bound cluster-wide',
};

function explainRefusal(error: unknown, subjectKind: string): unknown {
  if (!hasCode(error, 403, 422)) return error;
  // A rule that refuses a write gives a cause. RBAC gives none.
  const brokeRule = Boolean(error.status.details?.causes?.length);
  const message = brokeRule ? error.message.replace(RULE_PREFIX, '') : error.message;
  const role = brokeRule ? undefined : ROLES[subjectKind];
  return new Error(role ? `${message}; this decision takes the role ${role}` : message);
}
