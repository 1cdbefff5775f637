// What a repair does when a host is dead, a rule is refused, or another account cannot log in.
import { describe, expect, test } from 'vitest';
import { keepMastersApart } from '../../../activities/providers/vsphere/anti-affinity.ts';
import { instanceUuidOf } from '../../../activities/providers/vsphere/marks.ts';
import { vsphereSettings } from '../../../activities/providers/vsphere/settings.ts';
import { checkPoolAllowsRepair } from '../../../activities/providers/vsphere/static-addresses.ts';
import { VcenterFault } from '../../../activities/providers/vsphere/vcenter/shapes.ts';
import { accountOn, claimOn, clusterOf, hubWith } from './claims.ts';

const { spec } = claimOn('vSphere', { providerVsphereSpec: { vcenterKcpIp: '192.0.2.100' } });
const cluster = clusterOf('dev', { ...spec, id: 'abcd1234' });

describe('the rule that keeps masters apart', () => {
  /** `placed` has the host of each master, oldest first. */
  function vsphereWith({ placed, dead, fault }) {
    const computeCluster = { type: 'ClusterComputeResource', id: 'domain-c1' };
    const masters = placed.map((host, ordinal) => ({
      ref: { id: `master-${ordinal}` },
      'summary.config.instanceUuid': instanceUuidOf({ cluster }, `dev-master-${ordinal}`),
      'config.uuid': `uuid-${ordinal}`,
      'config.extraConfig': {
        'slipway.machine': `dev-master-${ordinal}`,
        'slipway.role': 'master',
      },
      'runtime.host': { id: host },
      'guest.net': [],
      resourcePool: { id: 'pool' },
      datastore: [],
      network: [],
    }));
    const inventory = {
      VirtualMachine: masters,
      ClusterComputeResource: [
        { ref: computeCluster, configurationEx: { drsConfig: { enabled: true }, rule: [] } },
      ],
      HostSystem: [...new Set(placed)].map((id) => ({
        ref: { id },
        'runtime.connectionState': id === dead ? 'notResponding' : 'connected',
        datastore: [],
        network: [],
      })),
    };
    const rules = [];
    const created = [];
    const vcenter = {
      list: async (type) => inventory[type],
      read: async (object) =>
        masters.find(({ ref }) => ref === object) ?? { owner: computeCluster },
      async run(method, _on, args) {
        if (fault) {
          throw new VcenterFault(method, { fault: { $type: fault }, localizedMessage: '' });
        }
        rules.push(args.spec.rulesSpec.info.vm.map(({ id }) => id));
      },
    };
    const hub = {
      ...hubWith(),
      async create(_resource, object) {
        created.push(object);
        return object;
      },
      delete: async () => {},
    };
    const { signal } = new AbortController();
    const settings = vsphereSettings(spec);
    return {
      hub,
      vcenter,
      cluster,
      account: accountOn('vSphere'),
      settings,
      signal,
      rules,
      created,
    };
  }

  test('spends no place on a master whose host is dead', async () => {
    const vsphere = vsphereWith({ placed: ['a', 'b', 'c', 'd', 'e', 'a'], dead: 'e' });
    await keepMastersApart(vsphere);
    expect(vsphere.rules).toEqual([['master-1', 'master-2', 'master-3', 'master-5']]);
  });

  test.for([
    ['NoPermission', /grant .* Host.Inventory.EditCluster/],
    ['InvalidArgument', /failed with InvalidArgument/],
    ['NotSupported', /failed with NotSupported/],
  ])('does not stop a repair if vCenter refuses it with %s', async ([fault, message]) => {
    const vsphere = vsphereWith({ placed: ['a', 'b', 'c'], fault });
    await keepMastersApart(vsphere);
    expect(vsphere.created.at(-1)).toMatchObject({
      reason: 'AntiAffinityRefused',
      message: expect.stringMatching(message),
    });
  });

  test('is tried again after a fault that may pass', () =>
    expect(
      keepMastersApart(vsphereWith({ placed: ['a', 'b', 'c'], fault: 'ConcurrentAccess' })),
    ).rejects.toMatchObject({ type: 'ConcurrentAccess' }));
});

test('no machine is removed for a repair while an account that shares the pool cannot log in', async () => {
  const pool = {
    subnet: '192.0.2.0/24',
    ranges: [{ start: '192.0.2.10', end: '192.0.2.19' }],
    gateway: '192.0.2.1',
    dnsServers: ['192.0.2.2'],
  };
  const vsphere = { ...accountOn('vSphere').spec.vsphere, addressPools: [pool] };
  const account = accountOn('vSphere', { vsphere });
  const other = accountOn('vSphere', { vsphere, credentialsSecretRef: { name: 'lost' } }, 'other');
  const machines = [{ name: 'dev-worker-0', phase: 'Joined', address: '192.0.2.10' }];
  const checkWith = (...accounts) =>
    checkPoolAllowsRepair({
      hub: hubWith(...accounts),
      vcenter: { list: async () => [] },
      cluster: { ...cluster, status: { machines } },
      account,
    });

  await expect(checkWith(account)).resolves.toBeUndefined();
  await expect(checkWith(account, other)).rejects.toMatchObject({
    reason: 'SecretNotFound',
    message: expect.stringMatching(/overlaps a pool of CloudAccount other.*slipway retry.*lost/),
  });
});
