import type { Distribution } from '../../api/distribution.ts';
import type { Manifest } from '../../kube/objects.ts';
import type { Member } from '../../members/cluster/member.ts';
import { SAME_CLUSTER } from '../../members/identity/cluster-identity.ts';
import { describeRef, isSecret } from '../content/render.ts';
import { SERVICE_ACCOUNT_TOKEN } from '../content/server-fields.ts';
import { NO_TARGETS, REMOVED, type SyncResult } from './sync-result.ts';

/** `confined` deliveries may hold only namespaced objects, which the member must confirm. */
export type SyncStep =
  | { action: 'deliver'; confined: boolean }
  | { action: 'remove' | 'removeSecrets' | 'none'; result: SyncResult };

export interface DeliveryRequest {
  namespace: string;
  isAdministrative: boolean;
  spec: Pick<Distribution['spec'], 'targets' | 'allowSecretsOnClaimedClusters'>;
  objectsFor(member: Member): readonly Manifest[];
  /** The clusters that may hold copies. */
  holders: readonly string[];
  isDeleting?: boolean;
}

const SECRET_WITHHELD = 'SecretWithheld';
const RBAC_GROUPS = /^(rbac\.authorization\.k8s\.io|authorization\.openshift\.io)\//;

export const namedTargets = (targets: Distribution['spec']['targets']): string[] =>
  targets.includedClusters?.list?.map(({ name }) => name) ?? [];

/** The clusters that are to hold copies, registered or not. */
export function targetsOf(
  delivery: Deliverer & Pick<DeliveryRequest, 'spec'>,
  fleet: readonly Member[],
): string[] {
  const named = namedTargets(delivery.spec.targets);
  if (named.length > 0 || !delivery.spec.targets.all) return [...new Set(named)];
  return fleet.filter((member) => isAmongAll(delivery, member)).map(({ name }) => name);
}

const isAmongAll = (delivery: Deliverer, member: Member): boolean =>
  ['Approved', 'Offline'].includes(member.state) &&
  member.blocker?.reason !== SAME_CLUSTER &&
  mayReach(delivery, member);

/** Whether the cluster is a target that may hold the objects, whether or not it can take them now. */
export const wouldDeliverTo = (
  delivery: Omit<DeliveryRequest, 'holders'>,
  member: Member,
): boolean => targetsOf(delivery, [member]).includes(member.name) && !barOf(delivery, member, true);

/** What to do on each cluster that is a target or may hold copies. */
export function planDelivery(
  delivery: DeliveryRequest,
  fleet: readonly Member[],
): Map<string, SyncStep> {
  const members = new Map(fleet.map((member) => [member.name, member]));
  const holders = new Set(delivery.holders);
  const targets = targetsOf(delivery, fleet);
  const plan = new Map(
    targets.map((name) => [
      name,
      stepOnTarget(delivery, name, members.get(name), holders.has(name)),
    ]),
  );
  const mistake = mistakeIn(delivery, targets, members);
  const inCharge = namesInCharge(plan, holders, members);
  for (const name of holders) {
    if (plan.has(name)) continue;
    const member = members.get(name);
    const twin = member?.id ? inCharge.get(member.id) : undefined;
    plan.set(
      name,
      twin && twin !== name
        ? none(sameClusterAs(twin))
        : stepOnFormerTarget(delivery, member, mistake),
    );
  }
  return plan;
}

/** Why the targets look like a mistake, in which case no cluster loses its copies. */
function mistakeIn(
  delivery: DeliveryRequest,
  targets: readonly string[],
  members: ReadonlyMap<string, Member>,
): SyncResult | undefined {
  if (delivery.isDeleting) return undefined;
  if (namedTargets(delivery.spec.targets).length === 0) {
    if (delivery.spec.targets.all) return undefined;
    return {
      outcome: 'Stranded',
      reason: NO_TARGETS,
      message:
        'spec.targets selects no cluster, so the copies stay; name a target, or delete this object to remove them',
    };
  }
  const unusable = targets.find((name) => {
    const member = members.get(name);
    if (!member || member.blocker?.reason === SAME_CLUSTER) return true;
    return !mayReach(delivery, member) && !delivery.holders.includes(name);
  });
  return unusable === undefined
    ? undefined
    : {
        outcome: 'Stranded',
        reason: 'RemovalHeld',
        message: `Its copies stay for as long as the target ${unusable} does not exist or cannot be used`,
      };
}

/**
 * By cluster id, the name through which the copies there are looked after. One cluster can be
 * registered under two names, and dropping one must not empty the other.
 */
function namesInCharge(
  plan: ReadonlyMap<string, SyncStep>,
  holders: ReadonlySet<string>,
  members: ReadonlyMap<string, Member>,
): Map<string | undefined, string> {
  const served = [...plan].flatMap(([name, { action }]) => (action === 'deliver' ? [name] : []));
  const heldTargets = [...holders].filter((name) => plan.has(name));
  const inOrderOfPreference = [...served, ...heldTargets, ...holders];
  const inCharge = new Map<string | undefined, string>();
  for (const name of inOrderOfPreference) {
    const member = members.get(name);
    if (member && !member.blocker && !inCharge.has(member.id)) inCharge.set(member.id, name);
  }
  return inCharge;
}

function stepOnTarget(
  delivery: DeliveryRequest,
  name: string,
  member: Member | undefined,
  isHolder: boolean,
): SyncStep {
  const isClean = !isHolder || undefined;
  if (!member) return none({ ...unknownCluster(name), isClean });
  const bar = barOf(delivery, member, namedTargets(delivery.spec.targets).length > 0);
  // Only the Secrets go: adding one to a List must not uninstall the rest of it.
  if (bar?.reason === SECRET_WITHHELD && isHolder && isWritable(member)) {
    return { action: 'removeSecrets', result: bar };
  }
  if (bar) return none({ ...bar, isClean });
  if (!member.blocker) return deliverTo(delivery, member);
  const outcome = member.blocker.reason === SAME_CLUSTER ? 'Refused' : 'Waiting';
  return none({ outcome, ...member.blocker });
}

function stepOnFormerTarget(
  delivery: DeliveryRequest,
  member: Member | undefined,
  mistake: SyncResult | undefined,
): SyncStep {
  if (!member) return none(UNREGISTERED);
  const { all } = delivery.spec.targets;
  // It has dropped out of `all` because someone closed it, and not because the spec changed.
  if (all && namedTargets(delivery.spec.targets).length === 0 && !mayReach(delivery, member)) {
    return none({ ...notOpen(member, delivery.namespace), outcome: 'Stranded' });
  }
  if (member.blocker) return none({ outcome: 'Stranded', ...member.blocker });
  if (mistake) return none(mistake);
  if (member.state !== 'Approved') {
    return none({
      outcome: 'Stranded',
      reason: 'RemovalPending',
      message: `Cluster ${member.name} is ${member.state}; its copies are removed once it is Approved and answers`,
    });
  }
  return { action: 'remove', result: REMOVED };
}

const isWritable = ({ state, blocker }: Member): boolean => state === 'Approved' && !blocker;

const none = (result: SyncResult): SyncStep => ({ action: 'none', result });

type Deliverer = Pick<DeliveryRequest, 'namespace' | 'isAdministrative'>;

const isTrusted = ({ isAdministrative, namespace }: Deliverer, member: Member): boolean =>
  isAdministrative || member.ownerNamespace === namespace;

export const mayReach = (delivery: Deliverer, member: Member): boolean =>
  member.isOpen || isTrusted(delivery, member);

/** Why this cluster may not be given these objects at all. */
function barOf(
  delivery: Omit<DeliveryRequest, 'holders'>,
  member: Member,
  isNamed: boolean,
): SyncResult | undefined {
  const { namespace, isAdministrative, spec } = delivery;
  if (!mayReach(delivery, member)) return notOpen(member, namespace);
  const isSomeoneElses = member.ownerNamespace !== undefined && member.ownerNamespace !== namespace;
  if (
    isAdministrative &&
    isSomeoneElses &&
    !spec.allowSecretsOnClaimedClusters &&
    delivery.objectsFor(member).some(isSecret)
  ) {
    return {
      outcome: isNamed ? 'Refused' : 'Skipped',
      reason: SECRET_WITHHELD,
      message: `Cluster ${member.name} belongs to namespace ${member.ownerNamespace}, which could read the Secret; set spec.allowSecretsOnClaimedClusters to deliver it anyway`,
    };
  }
  return undefined;
}

function deliverTo(delivery: DeliveryRequest, member: Member): SyncStep {
  const { name, state } = member;
  const confined = !isTrusted(delivery, member);
  const trespass = confined
    ? delivery
        .objectsFor(member)
        .map((object) => trespassOf(object, delivery.namespace))
        .find(Boolean)
    : undefined;
  if (trespass) return none({ outcome: 'Refused', reason: 'NotAllowed', message: trespass });
  if (state === 'Offline') {
    return none({
      outcome: 'Offline',
      reason: 'ClusterOffline',
      message: `Cluster ${name} is offline${member.lastAnswer ? `, and was last seen at ${member.lastAnswer}` : ''}; delivery resumes when it answers again`,
    });
  }
  if (state !== 'Approved') {
    return none({
      outcome: 'Waiting',
      reason: 'ClusterNotApproved',
      message: `Cluster ${name} is ${state}; an administrator can run "slipway approve cluster/${name}"`,
    });
  }
  return { action: 'deliver', confined };
}

function trespassOf(object: Manifest, namespace: string): string | undefined {
  const what = describeRef({ kind: object.kind, ...object.metadata });
  if (object.metadata.namespace !== namespace) {
    return describeNotAllowed(`${what} is in another namespace`, namespace);
  }
  if (RBAC_GROUPS.test(object.apiVersion)) {
    return describeNotAllowed(`${object.kind} ${object.metadata.name} is RBAC`, namespace);
  }
  if (isSecret(object) && object.type === SERVICE_ACCOUNT_TOKEN) {
    return describeNotAllowed(`${what} is a service-account token`, namespace);
  }
  return undefined;
}

export const describeNotAllowed = (fault: string, namespace: string): string =>
  `${fault}, and namespace ${namespace} may deliver that only to clusters it claimed; remove it, or ask an administrator to deliver it`;

const UNREGISTERED: SyncResult = {
  ...REMOVED,
  reason: 'ClusterUnregistered',
  message: 'The Cluster was deleted, so its copies stay where they are',
};

const sameClusterAs = (twin: string): SyncResult => ({
  ...REMOVED,
  reason: SAME_CLUSTER,
  message: `It is the same cluster as ${twin}, through which the copies are looked after`,
});

const notOpen = ({ name }: Member, namespace: string): SyncResult => ({
  outcome: 'Refused',
  reason: 'ClusterNotOpen',
  message: `Cluster ${name} is not open to namespace ${namespace}, so nothing is delivered there, and any copies run on as they are; ask an administrator to add the namespace to the Cluster's spec.allowedNamespaces`,
});

const unknownCluster = (name: string): SyncResult => ({
  outcome: 'Refused',
  reason: 'ClusterNotFound',
  message: `there is no Cluster named ${name}; correct spec.targets, or register it with "slipway join"`,
});
