// Harvester's kinds without their schemas, and admission policies that refuse what its webhooks refuse.
import {
  ipPools,
  keyPairs,
  loadBalancers,
  virtualMachines,
  vmImages,
  vmInstances,
  vmNetworks,
} from '../../../activities/providers/harvester/resources.ts';
import { renderPolicy, type AdmissionPolicy } from '../../api/admission-policy.ts';
import { crdNameOf } from '../../api/kinds.ts';
import type { Manifest, Resource } from '../../kube/objects.ts';
import { groupOf } from '../../kube/refs.ts';

export const HARVESTER_KINDS: Resource[] = [
  virtualMachines,
  vmInstances,
  vmImages,
  keyPairs,
  loadBalancers,
  ipPools,
  vmNetworks,
];

const schemalessCrdOf = (resource: Resource): Manifest => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: crdNameOf(resource) },
  spec: {
    group: groupOf(resource),
    scope: resource.namespaced ? 'Namespaced' : 'Cluster',
    names: { kind: resource.kind, plural: resource.plural },
    versions: [
      {
        name: resource.apiVersion.split('/')[1],
        served: true,
        storage: true,
        subresources: resource === virtualMachines ? { status: {} } : undefined,
        schema: {
          openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
        },
      },
    ],
  },
});

const rules = (byMessage: Record<string, string>): AdmissionPolicy['rules'] =>
  Object.entries(byMessage).map(([message, require]) => ({
    require,
    otherwise: `'the webhook denied the request: ${message}'`,
  }));

const webhookPolicies: AdmissionPolicy[] = [
  {
    name: 'vms',
    on: virtualMachines,
    operations: ['CREATE', 'UPDATE'],
    variables: {
      vm: 'object.spec.template.spec',
      devices: 'object.spec.template.spec.domain.devices',
    },
    rules: rules({
      'memory is not limited':
        'variables.vm.domain.?memory.?guest.hasValue() || variables.vm.domain.?resources.?limits.?memory.hasValue()',
      'set one of running and runStrategy':
        'has(object.spec.running) != has(object.spec.runStrategy)',
      'networks and interfaces are not paired':
        'variables.vm.?networks.orValue([]).map(n, n.name) == variables.devices.?interfaces.orValue([]).map(i, i.name)',
      'Secure Boot needs SMM':
        '!variables.vm.domain.?firmware.?bootloader.?efi.hasValue() || !variables.vm.domain.firmware.bootloader.efi.?secureBoot.orValue(true) || variables.vm.domain.?features.?smm.?enabled.orValue(false)',
      'a boot order is 0 or repeated':
        'variables.devices.?disks.orValue([]).all(d, !has(d.bootOrder) || d.bootOrder > 0 && variables.devices.disks.exists_one(e, has(e.bootOrder) && e.bootOrder == d.bootOrder))',
    }),
  },
  {
    name: 'balancers',
    on: loadBalancers,
    operations: ['CREATE', 'UPDATE'],
    variables: { all: 'object.spec.?listeners.orValue([])' },
    rules: rules({
      'there is no listener': 'size(variables.all) > 0',
      'a listener repeats a name or a port':
        'variables.all.all(a, variables.all.exists_one(b, a.name == b.name || a.protocol == b.protocol && (a.port == b.port || a.backendPort == b.backendPort)))',
      'ipam cannot change': 'oldObject == null || object.spec.ipam == oldObject.spec.ipam',
    }),
  },
  {
    name: 'pools',
    on: ipPools,
    operations: ['DELETE'],
    rules: rules({
      'addresses are allocated': 'size(oldObject.?status.?allocated.orValue({})) == 0',
    }),
  },
];

const roleOf = (name: string, ...grants: [string, string, string[]][]): Manifest => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: `harvesterhci.io:${name}` },
  rules: grants.map(([group, resource, verbs]) => ({
    apiGroups: [group],
    resources: [resource],
    verbs,
  })),
});

/** The rules of Harvester's roles for guest clusters that reach VMs and disks. */
const harvesterRoles = [
  roleOf(
    'cloudprovider',
    ['', 'persistentvolumeclaims', ['*']],
    ['kubevirt.io', 'virtualmachines', ['get', 'list', 'watch']],
  ),
  roleOf(
    'csi-driver',
    ['kubevirt.io', 'virtualmachines', ['patch']],
    ['snapshot.storage.k8s.io', 'volumesnapshots', ['*']],
    ['snapshot.storage.k8s.io', 'volumesnapshotcontents', ['*']],
    ['harvesterhci.io', 'networkfilesystems', ['*']],
  ),
];

export const harvesterApi: Manifest[] = [
  ...HARVESTER_KINDS.map(schemalessCrdOf),
  ...webhookPolicies.flatMap(renderPolicy),
  ...harvesterRoles,
];
