// What the provider contract's suite needs to know about each platform.
import { expect } from 'vitest';
import * as aws from './aws.ts';
import {
  loadBalancers,
  virtualMachines,
} from '../../../activities/providers/harvester/resources.ts';
import { harvesterClusterTemplates } from '../../../src/api/harvester-cluster.ts';
import { harvesterMachineTemplates } from '../../../src/api/harvester-machine.ts';
import { volumeClaims } from '../../../src/kube/builtin.ts';
import { hub } from '../sandbox/sandbox.ts';
import {
  harvester,
  listHarvesterObjects,
  harvesterError,
  IMAGE,
  machineSpec,
} from './harvester.ts';
import {
  findInVcenter,
  cloneVm,
  destroyVm,
  propertyAnswer,
  readVm,
  soapAnswer,
  vmsIn,
} from './vsphere.ts';

const USER_DATA_LIMIT = 16 * 1024;

let poolsMade = 0;

/** Returns a function that is true the first time that it is called with each value. */
export function firstTime() {
  const seen = new Set();
  return (value) => {
    const isNew = !seen.has(value);
    seen.add(value);
    return isNew;
  };
}

/**
 * - `prepare`: runs before each cluster is drafted.
 * - `listResources`: everything that exists on the platform, whoever made it.
 * - `isWrite`: whether a call changes something.
 * - `zone`: a zone that the first worker would not get by itself.
 * - `largeMachines`: returns the block of a pool whose machines have 4 CPUs, 16 GiB of memory and a disk of 30 GiB.
 * - `measure`: the CPUs and the memory in MiB that the platform has given an instance.
 * - `createLookalikes`: makes someone else's resources that resemble the cluster's. Returns a
 *   function that removes them, and fails if any is gone.
 * - `imitateRealService`: adds behaviours that the simulator lacks, and records in `seen` each one
 *   that the provider ran into. `realBehaviours` lists them all.
 */
export const platformFixtures = {
  AWS: {
    listResources: () => aws.countAwsResources(),
    zone: `${aws.REGION}b`,
    largeMachines: () => ({ aws: { instanceType: 'm5.xlarge', diskSize: 30 } }),
    async measure(_team, { providerID }) {
      const { Reservations } = await aws.ec2.describeInstances({
        InstanceIds: [providerID.split('/').at(-1)],
      });
      const InstanceTypes = [Reservations[0].Instances[0].InstanceType];
      const [{ VCpuInfo, MemoryInfo }] = (await aws.ec2.describeInstanceTypes({ InstanceTypes }))
        .InstanceTypes;
      return [VCpuInfo.DefaultVCpus, MemoryInfo.SizeInMiB];
    },
    isWrite: (action) => !/^(Describe|Get|List)/.test(action),

    async createLookalikes(_team, { spec, status }) {
      const named = (ResourceType, Value) => ({
        TagSpecifications: [
          {
            ResourceType,
            Tags: [
              { Key: 'Name', Value },
              { Key: 'slipway.dev/part', Value },
            ],
          },
        ],
      });
      const { Vpc } = await aws.ec2.createVpc({ CidrBlock: '10.0.0.0/16', ...named('vpc', 'vpc') });
      const { AllocationId } = await aws.ec2.allocateAddress({});
      const request = {
        ImageId: status.image,
        MinCount: 1,
        MaxCount: 1,
        ...named('instance', `${spec.clusterName}-master-0`),
      };
      const {
        Instances: [{ InstanceId }],
      } = await aws.ec2.runInstances(request);
      return async () => {
        const { TerminatingInstances } = await aws.ec2.terminateInstances({
          InstanceIds: [InstanceId],
        });
        expect(TerminatingInstances[0].PreviousState.Name).toBe('running');
        await aws.ec2.releaseAddress({ AllocationId });
        await aws.ec2.deleteVpc({ VpcId: Vpc.VpcId });
      };
    },

    realBehaviours: ['throttling', 'late visibility', 'DependencyViolation', 'user data limit'],
    imitateRealService({ gate }, seen) {
      const isFirst = firstTime();
      const emptyLists = { CreateVpc: 'DescribeVpcs', RunInstances: 'DescribeInstances' };
      gate.on('*', (forward, input, action) => {
        if (
          /^(Create(Vpc|Subnet)|RunInstances|DescribeSubnets)$/.test(action) &&
          isFirst(`throttle ${action}`)
        ) {
          seen.add('throttling');
          return aws.awsError('RequestLimitExceeded', 503);
        }
        if (/^Delete(Subnet|SecurityGroup|Vpc)$/.test(action) && isFirst(action)) {
          seen.add('DependencyViolation');
          return aws.awsError('DependencyViolation');
        }
        if (action === 'RunInstances') {
          seen.add('user data limit');
          if (Buffer.from(input.UserData, 'base64').length > USER_DATA_LIMIT) {
            return aws.awsError('InvalidParameterValue');
          }
        }
        const list = emptyLists[action];
        if (list) {
          void gate.next(list, () => {
            seen.add('late visibility');
            return new Response(`<${list}Response/>`);
          });
        }
        return forward();
      });
    },
  },

  vSphere: {
    listResources: async ({ vmFolder }) => (await vmsIn(vmFolder)).map(({ name }) => name),
    zone: 'zone-b',
    largeMachines: () => ({ vsphere: { cpus: 4, memoryMiB: 16_384, diskGiB: 30 } }),
    async measure({ vmFolder }, { nodeName }) {
      const vm = await readVm((await vmsIn(vmFolder)).find(({ name }) => name === nodeName).ref);
      return [vm['config.hardware.numCPU'], vm['config.hardware.memoryMB']];
    },
    isWrite: (action) => action.endsWith('_Task'),

    /** A copy of one of our VMs, with all its advanced settings. */
    async createLookalikes({ vmFolder }) {
      const [ours] = await vmsIn(vmFolder);
      const settings = Object.entries((await readVm(ours.ref))['config.extraConfig']).filter(
        ([key]) => key.startsWith('slipway.'),
      );
      const extraConfig = settings.map(([key, $text]) => ({
        key,
        value: { $type: 'xsd:string', $text },
      }));
      const copy = await cloneVm(
        await findInVcenter('vm/slipway-v1.34.3-sandbox'),
        vmFolder,
        `${ours.name}-copy`,
        { extraConfig },
      );
      return () => destroyVm(copy);
    },

    realBehaviours: ['slow tasks', 'expired logins', 'late visibility', 'throttling'],
    imitateRealService({ gate }, seen) {
      const isFirst = firstTime();
      let calls = 0;
      gate.on('*', (forward, { specSet }, action) => {
        if (action === 'Login' || action === 'RetrieveServiceContent') return forward();
        const object = specSet?.objectSet.obj;
        if (object?.type === 'Task' && isFirst(object.id)) {
          seen.add('slow tasks');
          return propertyAnswer(object, 'info', { $type: 'TaskInfo', state: 'running' });
        }
        if (action === 'CloneVM_Task' && isFirst(action)) {
          seen.add('throttling');
          return new Response('Service Unavailable', { status: 503 });
        }
        if (action === 'CloneVM_Task') {
          void gate.next('FindByUuid', () => {
            seen.add('late visibility');
            return soapAnswer('FindByUuidResponse', {});
          });
        }
        calls++;
        if (calls % 23 > 0) return forward();
        seen.add('expired logins');
        return forward({ cookie: 'vmware_soap_session="expired"' });
      });
    },
  },

  Harvester: {
    /** With a pool of its own, so that there is something cluster-wide to leak. */
    prepare({ editTemplate }) {
      poolsMade++;
      const prefix = `198.18.${100 + poolsMade}`;
      const ipPool = {
        vmNetwork: 'default/vlan1',
        subnet: `${prefix}.0/24`,
        gateway: `${prefix}.1`,
      };
      return editTemplate(harvesterClusterTemplates, {
        loadBalancerConfig: { ipamType: 'pool', ipPool },
      });
    },
    listResources: ({ namespace }) => listHarvesterObjects(namespace),
    zone: 'zone-b',
    /** With a second disk, which the default pool's template does not tell of. */
    async largeMachines({ namespace }, imageName = IMAGE) {
      const volumes = [
        { volumeType: 'image', volumeSize: '30Gi', imageName },
        { volumeType: 'storageClass', storageClass: 'harvester-longhorn', volumeSize: '1Gi' },
      ];
      await hub.apply(harvesterMachineTemplates, {
        metadata: { namespace, name: 'large' },
        spec: { template: { spec: machineSpec({ cpu: 4, memory: '16Gi', volumes }) } },
      });
      return { harvester: { template: 'large' } };
    },
    async measure({ namespace }, { nodeName: name }) {
      const { cpu, memory } = (await harvester.get(virtualMachines, { namespace, name })).spec
        .template.spec.domain;
      return [cpu.cores, Number.parseInt(memory.guest, 10) * 1024];
    },
    isWrite: (action) => !action.startsWith('GET'),

    /** A copy of one of our VMs with all its labels, a disk with a name like ours, and a balancer. */
    async createLookalikes({ namespace }) {
      const [
        {
          metadata: { name, labels, annotations },
          spec,
        },
      ] = await harvester.list(virtualMachines, { namespace });
      const lookalikes = [
        [
          virtualMachines,
          {
            metadata: {
              namespace,
              name: `${name}-copy`,
              labels,
              annotations: { 'slipway.dev/owner': annotations['slipway.dev/owner'] },
            },
            spec: { ...spec, runStrategy: 'Halted' },
          },
        ],
        [
          volumeClaims,
          {
            metadata: { namespace, name: `${name}-disk-0-other` },
            spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } },
          },
        ],
        [
          loadBalancers,
          {
            metadata: { namespace, name: 'theirs' },
            spec: {
              ipam: 'dhcp',
              listeners: [{ name: 'web', port: 80, backendPort: 80, protocol: 'TCP' }],
            },
          },
        ],
      ];
      for (const [resource, object] of lookalikes) await harvester.create(resource, object);
      return async () => {
        for (const [resource, { metadata }] of lookalikes) {
          expect(
            (await harvester.get(resource, metadata)).metadata.deletionTimestamp,
          ).toBeUndefined();
          await harvester.delete(resource, metadata);
        }
      };
    },

    realBehaviours: ['throttling', 'late address', 'slow shutdown', 'disk in use'],
    imitateRealService({ gate, namespace }, seen) {
      const isFirst = firstTime();
      gate.on('*', async (forward, { name }, action) => {
        if (action.startsWith('POST') && isFirst(action)) {
          seen.add('throttling');
          return harvesterError(429);
        }
        if (action === 'POST loadbalancers') {
          void gate.next('GET loadbalancers', () => {
            seen.add('late address');
            return Response.json({ metadata: {}, spec: {} });
          });
        }
        if (action === 'DELETE virtualmachines') {
          const hold = (finalizers) =>
            harvester.patch(virtualMachines, { namespace, name }, { metadata: { finalizers } });
          await hold(['example.com/guest-shutdown']);
          seen.add('slow shutdown');
          setTimeout(() => void hold([]), 1000);
        }
        if (action === 'DELETE persistentvolumeclaims') {
          seen.add('disk in use');
          const vm = await harvester.get(virtualMachines, {
            namespace,
            name: name.split('-disk-')[0],
          });
          if (vm) {
            return harvesterError(
              409,
              'admission webhook denied the request: the volume is in use',
            );
          }
        }
        return forward();
      });
    },
  },
};
