// What the watcher, the workflows and the command line agree on. The next build finds this one's
// runs by their workflow ids and task queues, so the form of those cannot change.

/** The kinds whose objects are in members, and not on the hub. */
export const MEMBER_KINDS = ['Tenant', 'Identity', 'ResourceSlice', 'Renew'] as const;

export const LIFECYCLE_KINDS = [
  'Cluster',
  'Distribution',
  'Application',
  'ClusterClaim',
  'ClusterUpdateClaim',
  'ProvisionedCluster',
  'FleetUpgrade',
  'HarvesterCluster',
  'HarvesterMachine',
  'Infrastructure',
  'Peering',
  ...MEMBER_KINDS,
] as const;
export type LifecycleKind = (typeof LIFECYCLE_KINDS)[number];

/** The kinds that put objects on members. */
export const DELIVERY_KINDS = ['Distribution', 'Application'] as const;
export type DeliveryKind = (typeof DELIVERY_KINDS)[number];

export const isDelivery = ({ kind }: { kind: LifecycleKind }): boolean =>
  DELIVERY_KINDS.some((each) => each === kind);

type ClusterScopedKind = 'Cluster' | 'FleetUpgrade' | 'Infrastructure' | 'Peering';

/** The object that a workflow looks after. */
export type Subject<Kind extends LifecycleKind = LifecycleKind> = {
  kind: Kind;
  name: string;
  namespace?: string;
  /** The name of the member that the object is in. Absent for an object on the hub. */
  cluster?: string;
} & ([Extract<Kind, ClusterScopedKind>] extends [never] ? { namespace: string } : unknown) &
  ([Kind] extends [(typeof MEMBER_KINDS)[number]] ? { cluster: string } : unknown);

/**
 * The state of an object that a piece of work was decided on. Every activity compares it with the live
 * object first, and refuses to run if the object has changed since.
 */
export type Precondition<Kind extends LifecycleKind = LifecycleKind> = Subject<Kind> & {
  /** A digest of what the object itself asks for: its spec, approval, pause and deletion. */
  requestDigest: string;
  /** A digest of `requestDigest` and of the lifecycle's inputs. It is stored as `status.observedInputs`. */
  inputsDigest: string;
};

export const workflowTypes = {
  Cluster: 'cluster',
  Distribution: 'distribution',
  Application: 'application',
  ClusterClaim: 'clusterClaim',
  ClusterUpdateClaim: 'clusterUpdateClaim',
  ProvisionedCluster: 'provisionedCluster',
  FleetUpgrade: 'fleetUpgrade',
  HarvesterCluster: 'harvesterCluster',
  HarvesterMachine: 'harvesterMachine',
  Infrastructure: 'infrastructure',
  Peering: 'peering',
  Tenant: 'tenant',
  Identity: 'identity',
  ResourceSlice: 'resourceSlice',
  Renew: 'renew',
} as const satisfies Record<LifecycleKind, string>;

export const ACCOUNT_CHECK = 'accountCheck';

export const workflowIdOf = ({ kind, cluster, namespace, name }: Subject): string =>
  [kind.toLowerCase(), cluster, namespace, name].filter(Boolean).join('/');

/** The reverse of `workflowIdOf`. Undefined for a workflow that looks after no object, such as a machine's. */
export function subjectOfWorkflowId(workflowId: string): Subject | undefined {
  const [prefix, ...parts] = workflowId.split('/');
  const kind = LIFECYCLE_KINDS.find((each) => each.toLowerCase() === prefix);
  const cluster = MEMBER_KINDS.some((each) => each === kind) ? parts.shift() : undefined;
  const name = parts.pop();
  return kind && name ? { kind, cluster, namespace: parts[0], name } : undefined;
}

export const machineWorkflowIdOf = ({ namespace, name }: Subject, machine: string): string =>
  `machine/${namespace}/${name}/${machine}`;

/** The signal to read the inputs again. It has no payload: the workflow reads the hub. */
export const LOOK_AGAIN = 'lookAgain';

/** The signal that something has changed in some members. Its payload is only their names. */
export const LOOK_AT_MEMBERS = 'lookAtMembers';

/**
 * There are three task queues, so that a slow cloud or a dead member cannot starve other work. Each
 * build has its own three, so that no worker replays a run that other code began.
 */
export const queuesOf = (build: string): Record<'lifecycles' | 'members' | 'clouds', string> => ({
  lifecycles: `slipway@${build}`,
  members: `slipway-members@${build}`,
  clouds: `slipway-clouds@${build}`,
});

/** The task queue of release 0.3.0, which had no builds. */
export const QUEUE_OF_0_3 = 'slipway';

export const buildOfQueue = (queue: string): string => queue.split('@')[1] ?? '0.3.0';

export const SEARCH_ATTRIBUTES = {
  kind: 'SlipwayKind',
  namespace: 'SlipwayNamespace',
  name: 'SlipwayName',
} as const;

export function searchAttributesOf(
  subject: Subject,
): { key: { name: string; type: 'KEYWORD' }; value: string }[] {
  return (['kind', 'namespace', 'name'] as const).flatMap((field) => {
    const value = subject[field];
    return value
      ? [{ key: { name: SEARCH_ATTRIBUTES[field], type: 'KEYWORD' as const }, value }]
      : [];
  });
}

/** Temporal's priorities run from 1, the highest, to 5. Each of these numbers costs one step. */
const BUSY_FROM = [5, 20, 80, 320];

/** The priority of a run or an activity that competes with so many others of its owner. */
export const priorityKeyBeside = (others: number): number =>
  1 + BUSY_FROM.filter((count) => others >= count).length;

/** How long a killed worker holds up a workflow. */
export const WORKFLOW_TASK_TIMEOUT = '5s';

/** How long a lost activity holds up its run, if the other workers have not noticed that its worker died. */
export const HEARTBEAT_TIMEOUT_MS = 60_000;

/** The failure type of an activity whose object no longer matches its precondition. */
export const SUPERSEDED = 'Superseded';

/** The failure type of an activity that may well succeed next time. */
export const TRANSIENT = 'Transient';

/** The failure type of a local activity that has failed several times with an error that is not an outage. */
export const KEEPS_FAILING = 'KeepsFailing';

/** The reason in status while the pass of such an activity is retried. */
export const RETRYING = 'Retrying';
