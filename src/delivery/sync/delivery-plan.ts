// Decides what to do on each cluster: deliver, remove, or nothing.
import type { Distribution } from '../../api/distribution.ts';
import type { Manifest } from '../../kube/objects.ts';
import { acceptsRequests, isApprovedAndOnline, type Member } from '../../members/cluster/member.ts';
import { SAME_CLUSTER } from '../../members/identity/cluster-identity.ts';
import { isSecret } from '../content/render.ts';
import { confinementViolationOf, NOT_ALLOWED } from './confinement.ts';
import { exposesSecrets, isConfined, mayReach, type Sender } from './rights.ts';
import { NO_TARGETS, NOT_OPEN, REMOVED, type SyncResult } from './sync-result.ts';
import { covers, followsFleet, namedTargets, targetsOf } from './targets.ts';

export type SyncStep =
  | { action: 'deliver' }
  /** `result` is what to report once the action has succeeded. */
  | { action: 'remove' | 'removeSecrets' | 'none'; result: SyncResult };

export interface DeliveryRequest extends Sender {
  spec: Pick<Distribution['spec'], 'targets' | 'allowSecretsOnClaimedClusters'>;
  objectsFor(member: Member): readonly Manifest[];
  /** Whether a chart was given values from a Secret, which it may have put into any object. */
  hasSecretValuesFor?(member: Member): boolean;
  /** The clusters that may hold copies. */
  holders: readonly string[];
  isDeleting?: boolean;
  /** The selector has selected a cluster since it was last edited. */
  hasSelectorMatched?: boolean;
}

const SECRET_WITHHELD = 'SecretWithheld';

/** A step for each cluster that is a target or may hold copies. */
export function planDelivery(
  request: DeliveryRequest,
  fleet: readonly Member[],
): Map<string, SyncStep> {
  const members = new Map(fleet.map((member) => [member.name, member]));
  const holders = new Set(request.holders);
  const targets = targetsOf(request.spec.targets, request, fleet);
  const plan = new Map(
    targets.map((name) => [
      name,
      stepOnTarget(request, name, members.get(name), holders.has(name)),
    ]),
  );
  const mistake = likelyMistakeIn(request, targets, members);
  const primaryNames = primaryNamesById(plan, holders, members);
  for (const name of holders) {
    if (plan.has(name)) continue;
    const member = members.get(name);
    const primary = member?.id ? primaryNames.get(member.id) : undefined;
    plan.set(
      name,
      primary && primary !== name
        ? skip(sameClusterAs(primary))
        : stepOnFormerTarget(request, member, mistake),
    );
  }
  return plan;
}

/** Whether the cluster is a target that may hold the objects, even if it cannot take them now. */
export const wouldDeliverTo = (
  request: Omit<DeliveryRequest, 'holders'>,
  member: Member,
): boolean =>
  targetsOf(request.spec.targets, request, [member]).includes(member.name) &&
  !denialOf(request, member);

function stepOnTarget(
  request: DeliveryRequest,
  name: string,
  member: Member | undefined,
  isHolder: boolean,
): SyncStep {
  const isClean = !isHolder;
  if (!member) return skip({ ...clusterNotFound(name), isClean });
  const denial = denialOf(request, member);
  // Only the Secrets are removed: adding one to a List must not uninstall the rest of it.
  if (denial?.reason === SECRET_WITHHELD && isHolder && acceptsRequests(member)) {
    return { action: 'removeSecrets', result: denial };
  }
  if (denial) return skip({ ...denial, isClean });
  if (member.identityProblem) {
    const outcome = member.identityProblem.reason === SAME_CLUSTER ? 'Refused' : 'Waiting';
    return skip({ outcome, ...member.identityProblem });
  }
  const violation = isConfined(request, member) ? firstViolationOn(member, request) : undefined;
  if (violation) return skip(notAllowed(violation));
  if (member.state === 'Offline') return skip(offline(member));
  if (!isApprovedAndOnline(member.state)) return skip(notApproved(member));
  return { action: 'deliver' };
}

function stepOnFormerTarget(
  request: DeliveryRequest,
  member: Member | undefined,
  mistake: SyncResult | undefined,
): SyncStep {
  if (!member) return skip(UNREGISTERED);
  // The cluster has dropped out because someone closed it, and not because the spec changed.
  if (covers(request.spec.targets, member) && !mayReach(request, member)) {
    return skip({ ...notOpen(member, request.namespace), outcome: 'Stranded' });
  }
  if (member.identityProblem) return skip({ outcome: 'Stranded', ...member.identityProblem });
  if (mistake) return skip(mistake);
  if (!isApprovedAndOnline(member.state)) return skip(removalPending(member));
  return { action: 'remove', result: REMOVED };
}

/** Why this cluster may not be given these objects at all. */
function denialOf(
  request: Omit<DeliveryRequest, 'holders'>,
  member: Member,
): SyncResult | undefined {
  if (!mayReach(request, member)) return notOpen(member, request.namespace);
  const withholdsSecret =
    exposesSecrets(request, member) &&
    !request.spec.allowSecretsOnClaimedClusters &&
    (request.hasSecretValuesFor?.(member) || request.objectsFor(member).some(isSecret));
  if (!withholdsSecret) return undefined;
  return {
    outcome: followsFleet(request.spec.targets) ? 'Skipped' : 'Refused',
    reason: SECRET_WITHHELD,
    message: `Cluster ${member.name} belongs to namespace ${member.ownerNamespace}, which could read the Secret; set spec.allowSecretsOnClaimedClusters to deliver it anyway`,
  };
}

const firstViolationOn = (member: Member, request: DeliveryRequest): string | undefined =>
  request
    .objectsFor(member)
    .map((object) => confinementViolationOf(object, request.namespace, member.allowedKinds))
    .find((violation) => violation !== undefined);

/** If the targets look like a mistake, no cluster loses its copies. This is the result for those that would. */
function likelyMistakeIn(
  request: DeliveryRequest,
  targets: readonly string[],
  members: ReadonlyMap<string, Member>,
): SyncResult | undefined {
  if (request.isDeleting) return undefined;
  if (request.spec.targets.selector) {
    return targets.length > 0 || request.hasSelectorMatched ? undefined : UNMATCHED_SELECTOR;
  }
  if (followsFleet(request.spec.targets)) return undefined;
  if (namedTargets(request.spec.targets).length === 0) return EMPTY_TARGETS;
  const unusable = targets.find((name) => {
    const member = members.get(name);
    if (!member || member.identityProblem?.reason === SAME_CLUSTER) return true;
    return !mayReach(request, member) && !request.holders.includes(name);
  });
  return unusable === undefined ? undefined : removalHeld(unusable);
}

/**
 * For each cluster id, the name through which its copies are managed. One cluster can be registered
 * under two names, and dropping one name must not remove what the other delivers.
 */
function primaryNamesById(
  plan: ReadonlyMap<string, SyncStep>,
  holders: ReadonlySet<string>,
  members: ReadonlyMap<string, Member>,
): Map<string, string> {
  const receivers = [...plan.keys()].filter((name) => plan.get(name)?.action === 'deliver');
  const targetsWithCopies = [...holders].filter((name) => plan.has(name));
  const inOrderOfPreference = [...receivers, ...targetsWithCopies, ...holders];
  const primaryNames = new Map<string, string>();
  for (const name of inOrderOfPreference) {
    const { id, identityProblem } = members.get(name) ?? {};
    if (id && !identityProblem && !primaryNames.has(id)) primaryNames.set(id, name);
  }
  return primaryNames;
}

const skip = (result: SyncResult): SyncStep => ({ action: 'none', result });

const EMPTY_TARGETS: SyncResult = {
  outcome: 'Stranded',
  reason: NO_TARGETS,
  message:
    'spec.targets selects no cluster, so the copies stay; name a target, or delete this object to remove them',
};

const UNMATCHED_SELECTOR: SyncResult = {
  ...EMPTY_TARGETS,
  message:
    'spec.targets.selector has selected no cluster since it was edited, so the copies stay; correct it, or delete this object to remove them',
};

const UNREGISTERED: SyncResult = {
  ...REMOVED,
  reason: 'ClusterUnregistered',
  message: 'The Cluster was deleted, so its copies stay where they are',
};

const sameClusterAs = (primary: string): SyncResult => ({
  ...REMOVED,
  reason: SAME_CLUSTER,
  message: `This is the same cluster as ${primary}, and its copies are managed under that name`,
});

const removalHeld = (target: string): SyncResult => ({
  outcome: 'Stranded',
  reason: 'RemovalHeld',
  message: `The copies on this cluster stay for as long as the target ${target} does not exist or cannot be used`,
});

const removalPending = ({ name, state }: Member): SyncResult => ({
  outcome: 'Stranded',
  reason: 'RemovalPending',
  message: `Cluster ${name} is ${state}; its copies are removed once it is Approved and answers`,
});

const offline = ({ name, lastAnswer }: Member): SyncResult => ({
  outcome: 'Offline',
  reason: 'ClusterOffline',
  message: `Cluster ${name} is offline${lastAnswer ? `, and was last seen at ${lastAnswer}` : ''}; delivery resumes when it answers again`,
});

const notApproved = ({ name, state }: Member): SyncResult => ({
  outcome: 'Waiting',
  reason: 'ClusterNotApproved',
  message: `Cluster ${name} is ${state}; an administrator can run "slipway approve cluster/${name}"`,
});

const notOpen = ({ name }: Member, namespace: string): SyncResult => ({
  outcome: 'Refused',
  reason: NOT_OPEN,
  message: `Cluster ${name} is not open to namespace ${namespace}, so nothing is delivered there, and existing copies keep running; ask an administrator to add the namespace to the Cluster's spec.allowedNamespaces`,
});

const notAllowed = (violation: string): SyncResult => ({
  outcome: 'Refused',
  reason: NOT_ALLOWED,
  message: violation,
});

const clusterNotFound = (name: string): SyncResult => ({
  outcome: 'Refused',
  reason: 'ClusterNotFound',
  message: `there is no Cluster named ${name}; correct spec.targets, or register it with "slipway join"`,
});
