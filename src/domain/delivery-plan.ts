import type { Copy } from '../api/delivery.ts';
import type { Distribution } from '../api/distribution.ts';
import type { Manifest } from '../kube/objects.ts';
import type { JsonObject } from './json.ts';
import type { Member } from './member.ts';
import { describeRef, isSecret } from './render.ts';
import { SERVICE_ACCOUNT_TOKEN } from './server-fields.ts';

/** How a Distribution or an Application stands with one cluster. */
export interface Verdict {
  outcome:
    | 'Delivered'
    /** Delivered, where health counts too. */
    | 'Unhealthy'
    /** Changed in the member, and left so by choice. */
    | 'Drifted'
    /** Its stage has not been reached. */
    | 'Queued'
    | 'Removed'
    /** Failed in a way that may pass. */
    | 'Retrying'
    /** Failed until a person acts. */
    | 'Refused'
    /** A target that is offline. */
    | 'Offline'
    /** A target that is not approved. */
    | 'Waiting'
    /** Passed over by `all`, which is no failure. */
    | 'Skipped'
    /** No longer a target, but its copies cannot be reached. */
    | 'Stranded';
  reason: string;
  message: string;
  /** The cluster holds nothing of ours, and can leave the inventory. */
  isClean?: boolean;
  copy?: Copy;
  /** Of an Application. */
  workloadStatus?: JsonObject;
  /** The workload was written, and what failed came after it. */
  isTraitFault?: boolean;
}

export type Verdicts = Record<string, Verdict>;

/** `confined` deliveries may hold only namespaced objects, which the member must confirm. */
export type Step =
  | { action: 'deliver'; confined: boolean }
  | { action: 'remove' | 'removeSecrets' | 'none'; verdict: Verdict };

export interface Delivery {
  namespace: string;
  isAdministrative: boolean;
  spec: Pick<Distribution['spec'], 'targets' | 'allowSecretsOnClaimedClusters'>;
  objectsFor(member: Member): readonly Manifest[];
  /** The clusters that may hold copies. */
  holders: readonly string[];
}

export const DELIVERED: Verdict = {
  outcome: 'Delivered',
  reason: 'ResourceReady',
  message: 'Resource is ready',
};
export const REMOVED: Verdict = {
  outcome: 'Removed',
  reason: 'ResourceDeleted',
  message: 'Resource is deleted',
  isClean: true,
};

const SECRET_WITHHELD = 'SecretWithheld';
const RBAC_GROUPS = /^(rbac\.authorization\.k8s\.io|authorization\.openshift\.io)\//;

export const namedTargets = (targets: Distribution['spec']['targets']): string[] =>
  targets.includedClusters?.list?.map(({ name }) => name) ?? [];

/** The clusters that are to hold copies, registered or not. */
export function targetsOf(
  delivery: Deliverer & Pick<Delivery, 'spec'>,
  fleet: readonly Member[],
): string[] {
  const named = namedTargets(delivery.spec.targets);
  if (named.length > 0 || !delivery.spec.targets.all) return [...new Set(named)];
  return fleet
    .filter(
      (member) => ['Approved', 'Offline'].includes(member.state) && mayReach(delivery, member),
    )
    .map(({ name }) => name);
}

/** What to do on each cluster that is a target or may hold copies. */
export function planDelivery(delivery: Delivery, fleet: readonly Member[]): Map<string, Step> {
  const members = new Map(fleet.map((member) => [member.name, member]));
  const named = namedTargets(delivery.spec.targets);
  const holders = new Set(delivery.holders);
  const plan = new Map<string, Step>();

  for (const name of targetsOf(delivery, fleet)) {
    const member = members.get(name);
    const bar = member && barOf(delivery, member, named.length > 0);
    if (!member) plan.set(name, none(unknownCluster(name)));
    else if (!bar) plan.set(name, deliverTo(delivery, member));
    else {
      plan.set(
        name,
        holders.has(name) ? withdrawFrom(member, bar) : none({ ...bar, isClean: true }),
      );
    }
  }
  for (const name of holders) {
    if (!plan.has(name)) plan.set(name, withdrawFrom(members.get(name), REMOVED));
  }
  return sparingTwins(plan, members);
}

/** One cluster can be registered under two names, and dropping one must not empty the other. */
function sparingTwins(plan: Map<string, Step>, members: Map<string, Member>): Map<string, Step> {
  const idOf = (name: string): string | undefined => members.get(name)?.id || undefined;
  const served = new Map(
    [...plan].flatMap(([name, { action }]) =>
      action === 'deliver' && idOf(name) ? [[idOf(name), name]] : [],
    ),
  );
  for (const [name, step] of plan) {
    const twin = served.get(idOf(name));
    if (twin && step.action === 'remove') {
      plan.set(
        name,
        none({
          ...REMOVED,
          reason: 'SameCluster',
          message: `It is the same cluster as ${twin}, which keeps the copies`,
        }),
      );
    }
  }
  return plan;
}

const none = (verdict: Verdict): Step => ({ action: 'none', verdict });

type Deliverer = Pick<Delivery, 'namespace' | 'isAdministrative'>;

const isTrusted = ({ isAdministrative, namespace }: Deliverer, member: Member): boolean =>
  isAdministrative || member.ownerNamespace === namespace;

export const mayReach = (delivery: Deliverer, member: Member): boolean =>
  member.isOpen || isTrusted(delivery, member);

/** Why this cluster may not hold these objects at all. Copies that it has are withdrawn. */
function barOf(delivery: Delivery, member: Member, isNamed: boolean): Verdict | undefined {
  const { namespace, isAdministrative, spec } = delivery;
  if (!mayReach(delivery, member)) {
    return {
      outcome: 'Refused',
      reason: 'ClusterNotOpen',
      message: `Cluster ${member.name} is not open to namespace ${namespace}; ask an administrator to add it to the Cluster's spec.allowedNamespaces`,
    };
  }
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

function deliverTo(delivery: Delivery, member: Member): Step {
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
    return notAllowed(`${what} is in another namespace`, namespace);
  }
  if (RBAC_GROUPS.test(object.apiVersion)) {
    return notAllowed(`${object.kind} ${object.metadata.name} is RBAC`, namespace);
  }
  if (isSecret(object) && object.type === SERVICE_ACCOUNT_TOKEN) {
    return notAllowed(`${what} is a service-account token`, namespace);
  }
  return undefined;
}

export const notAllowed = (fault: string, namespace: string): string =>
  `${fault}, and namespace ${namespace} may deliver that only to clusters it claimed; remove it, or ask an administrator to deliver it`;

function withdrawFrom(member: Member | undefined, then: Verdict): Step {
  if (!member) {
    return none({
      outcome: 'Removed',
      reason: 'ClusterUnregistered',
      message: 'The Cluster was deleted, so its copies stay where they are',
      isClean: true,
    });
  }
  // Adding a Secret to a List must not uninstall the rest of it.
  if (member.state === 'Approved' && then.reason === SECRET_WITHHELD) {
    return { action: 'removeSecrets', verdict: then };
  }
  if (member.state === 'Approved') return { action: 'remove', verdict: { ...then, isClean: true } };
  if (then !== REMOVED) return none(then);
  return none({
    outcome: 'Stranded',
    reason: 'RemovalPending',
    message: `Cluster ${member.name} is ${member.state}; its copies are removed once it is Approved and answers`,
  });
}

const unknownCluster = (name: string): Verdict => ({
  outcome: 'Refused',
  reason: 'ClusterNotFound',
  message: `there is no Cluster named ${name}; correct spec.targets, or register it with "slipway join"`,
  isClean: true,
});
