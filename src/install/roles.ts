import { applications } from '../api/application.ts';
import { approvals } from '../api/approval.ts';
import {
  AUTOSCALER_NAME,
  autoscalerKinds,
  autoscalerRoleNames,
  machineObjects,
  machineSets,
} from '../api/autoscaler.ts';
import { cloudAccounts } from '../api/cloud-account.ts';
import { clusterClaims } from '../api/cluster-claim.ts';
import { clusterUpdateClaims } from '../api/cluster-update-claim.ts';
import { clusters } from '../api/cluster.ts';
import { distributions } from '../api/distribution.ts';
import { fleetUpgrades } from '../api/fleet-upgrade.ts';
import { harvesterClusters, harvesterClusterTemplates } from '../api/harvester-cluster.ts';
import { harvesterMachines, harvesterMachineTemplates } from '../api/harvester-machine.ts';
import { infrastructures } from '../api/infrastructure.ts';
import {
  DEFAULT_ADMIN_NAMESPACES,
  managedBySlipway,
  SERVICE_ACCOUNT_NAME,
  SYSTEM_NAMESPACE,
} from '../api/names.ts';
import { peerings } from '../api/peering.ts';
import { provisionedClusters } from '../api/provisioned-cluster.ts';
import { repositories } from '../api/repository.ts';
import { SECRET_READER_ROLE } from '../api/source.ts';
import { omit } from '../common/json.ts';
import {
  configMaps,
  crds,
  deployments,
  events,
  leases,
  namespaces,
  roleBindings,
  secrets,
  serviceAccounts,
} from '../kube/builtin.ts';
import type { Manifest, Resource } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import { CLOUD_CONFIG } from '../members/infrastructure/names.ts';
import { allow, binding, RBAC, READ, role, type Role, type Rule } from '../runtime/rbac.ts';
import { HUB_ID_NAMESPACE } from './hub-id.ts';

export const SERVICE_ACCOUNT = { name: SERVICE_ACCOUNT_NAME, namespace: SYSTEM_NAMESPACE };

/** The verb that the admission policy for Approvals asks for. Its `resourceNames` are kinds of subject. */
export const APPROVE = 'approve';

const WRITE = [...READ, 'create', 'update', 'patch', 'delete'];

const templates = [harvesterClusterTemplates, harvesterMachineTemplates];

const claims = [clusterClaims, clusterUpdateClaims];

const deliverables = [distributions, applications];

const clusterWideRole = role({ name: 'slipway' }, [
  allow(['get'], crds),
  { ...allow(['get'], namespaces), resourceNames: [HUB_ID_NAMESPACE] },
  allow(READ, cloudAccounts),
  allow(READ, repositories),
  ...[...claims, peerings, fleetUpgrades, ...deliverables].map((kind) =>
    allow([...READ, 'patch'], kind),
  ),
  allow([...READ, 'create', 'patch', 'delete'], clusters),
  allow(WRITE, provisionedClusters),
  allow(WRITE, approvals),
  ...[...claims, ...deliverables, clusters, provisionedClusters, peerings, fleetUpgrades].map(
    (kind) => allow(['update', 'patch'], kind, '/status'),
  ),
  ...[...templates, infrastructures, ...autoscalerKinds].map((kind) => allow(READ, kind)),
  allow(['create'], events),
  // For the Secrets that Slipway creates beside a claim or an autoscaler. An admission policy refuses any other use.
  allow(['create', 'patch', 'delete'], secrets),
]);

const systemNamespaceRole = role(SERVICE_ACCOUNT, [
  allow(READ, secrets),
  // `create` is for the record of the volumes that outlive a cluster.
  allow([...READ, 'create'], configMaps),
  allow(WRITE, leases),
]);

/** Each of these roles is granted only if no other product serves its API group. */
const rolesByGroup = {
  [groupOf(infrastructures)]: role({ name: 'slipway-infrastructure' }, [
    allow(WRITE, infrastructures),
    allow(['update', 'patch'], infrastructures, '/status'),
    allow(READ, configMaps),
    {
      ...allow(['create', 'update', 'patch', 'delete'], configMaps),
      resourceNames: [CLOUD_CONFIG.name],
    },
    { ...allow(['create', 'patch'], namespaces), resourceNames: [CLOUD_CONFIG.namespace] },
  ]),
  [groupOf(harvesterClusters)]: role({ name: 'slipway-harvester' }, [
    ...[harvesterClusters, harvesterMachines].flatMap((kind) => [
      allow([...READ, 'patch'], kind),
      allow(['update', 'patch'], kind, '/status'),
    ]),
    { apiGroups: ['cluster.x-k8s.io'], resources: ['clusters', 'machines'], verbs: READ },
  ]),
};

/** Cluster API keeps identities, bootstrap data and add-on manifests in the namespace of each cluster. */
const clusterApiRole = role({ name: 'slipway-cluster-api' }, [
  allow(READ, secrets),
  allow([...READ, 'patch'], configMaps),
]);

/** This lets Slipway read every Secret, so it is installed only on request. */
export const clusterApiBinding = binding(
  clusterApiRole,
  SERVICE_ACCOUNT,
  clusterApiRole.metadata.name,
);

/** What cluster-autoscaler calls on the hub. Older versions update the scale, and newer ones patch it. */
const autoscalerRole = role({ name: autoscalerRoleNames.autoscaler }, [
  allow(READ, machineSets),
  allow(['get', 'update', 'patch'], machineSets, '/scale'),
  allow([...READ, 'update'], machineObjects),
]);

/** Slipway binds this to itself in each autoscaler's namespace, so that it has these rights nowhere else. */
const autoscalerManagerRole = role({ name: autoscalerRoleNames.manager }, [
  ...autoscalerKinds.map((kind) => allow(WRITE, kind)),
  allow(READ, deployments),
  ...[deployments, serviceAccounts].map((kind) => ({
    ...allow(['create', 'patch'], kind),
    resourceNames: [AUTOSCALER_NAME],
  })),
  { ...allow(['get'], secrets), resourceNames: [AUTOSCALER_NAME] },
]);

/** Admission policies confine these rights to the autoscalers' namespaces. */
const autoscalingRole = role({ name: 'slipway-autoscaling' }, [
  allow(['get', 'create', 'delete'], namespaces),
  // To remove a finalizer in a namespace that is being deleted, whose RoleBindings are gone.
  allow(['patch'], machineObjects),
  {
    ...allow(['create', 'patch'], roleBindings),
    resourceNames: Object.values(autoscalerRoleNames),
  },
  {
    apiGroups: [RBAC],
    resources: ['clusterroles'],
    resourceNames: Object.values(autoscalerRoleNames),
    verbs: ['bind'],
  },
]);

/** This lets Slipway run Pods on the hub, so it is installed only on request. */
export const autoscalingBinding = binding(
  autoscalingRole,
  SERVICE_ACCOUNT,
  autoscalingRole.metadata.name,
);

/** An administrator binds this to Slipway in each namespace whose Distributions use `secretsFrom` or `valuesFrom`. */
const secretReader = role({ name: SECRET_READER_ROLE }, [
  allow(READ, secrets),
  allow(READ, configMaps),
  // By this right Slipway knows that the role is bound.
  allow(['list', 'watch'], roleBindings),
]);

const decideOn = (subjects: Resource[]): Rule => ({
  ...allow([APPROVE], approvals),
  resourceNames: subjects.map(({ kind }) => kind),
});

/** It has no verb on Distributions and Applications. They may hold Secrets, and even a patch returns the object. */
const releaseApprover = role({ name: 'slipway-release-approver' }, [
  allow([...READ, 'update', 'patch'], approvals),
  decideOn([...deliverables, fleetUpgrades]),
  allow(READ, fleetUpgrades),
  allow(READ, events),
]);

const requester = role({ name: 'slipway-requester' }, [
  ...[...claims, ...deliverables].map((kind) => allow(WRITE, kind)),
  ...templates.map((kind) => allow(READ, kind)),
  // `patch` is for the annotation that confirms a deletion; an admission policy refuses the rest.
  allow([...READ, 'patch', 'delete'], provisionedClusters),
  allow(READ, approvals),
  allow(READ, events),
]);

const approver = role({ name: 'slipway-approver' }, [
  ...claims.flatMap((kind) => [
    allow(READ, kind),
    allow(['get', 'update', 'patch'], kind, '/status'),
  ]),
  ...templates.map((kind) => allow(READ, kind)),
  allow(READ, provisionedClusters),
  // `create` is for a decision that nothing waits for, such as the approval of a rejected claim.
  allow([...READ, 'create', 'update', 'patch'], approvals),
  decideOn([...claims, provisionedClusters]),
  allow(READ, events),
]);

/** The roles that are bound to Slipway's own ServiceAccount. */
export const ownRoles = (exceptGroups: string[] = []): Role[] => [
  clusterWideRole,
  systemNamespaceRole,
  ...Object.values(omit(rolesByGroup, ...exceptGroups)),
];

/** Every role, with the namespaces, the ServiceAccount and the bindings that Slipway needs. */
export const roles = (exceptGroups: string[] = []): Manifest[] => [
  ...DEFAULT_ADMIN_NAMESPACES.map((name) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name },
  })),
  {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { ...SERVICE_ACCOUNT, labels: managedBySlipway },
  },
  ...ownRoles(exceptGroups).flatMap((own) => [
    own,
    binding(own, SERVICE_ACCOUNT, own.metadata.name),
  ]),
  clusterApiRole,
  autoscalingRole,
  autoscalerManagerRole,
  autoscalerRole,
  secretReader,
  requester,
  approver,
  releaseApprover,
];
