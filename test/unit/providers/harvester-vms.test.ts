import { expect, test } from 'vitest';
import { findDiskMode } from '../../../activities/providers/harvester/disk-modes.ts';
import {
  affinityOf,
  fetchFailureDomains,
  spreadTo,
} from '../../../activities/providers/harvester/placement.ts';
import { merged } from '../../../src/common/json.ts';

const ZONE = 'topology.kubernetes.io/zone';
const HOST = 'kubernetes.io/hostname';

const withHosts = (hosts) => ({
  client: { list: async () => hosts.map((labels) => ({ metadata: { labels } })) },
});
const ZONED = [
  { [HOST]: 'two', [ZONE]: 'b' },
  { [HOST]: 'one', [ZONE]: 'a' },
];

test.for([
  ['every host has a zone', [], { key: ZONE, names: ['a', 'b'] }],
  ['one has none', [{ [HOST]: 'three' }], { key: HOST, names: ['one', 'three', 'two'] }],
  [
    'only a witness has none',
    [{ [HOST]: 'three', 'node-role.harvesterhci.io/witness': 'true' }],
    { key: ZONE, names: ['a', 'b'] },
  ],
])('the failure domains if %s', async ([, more, domains]) => {
  expect(await fetchFailureDomains(withHosts(ZONED.concat(more)))).toEqual(domains);
});

test.for([
  ['must stay in a zone', ZONED, 'a', 'requiredDuringSchedulingIgnoredDuringExecution'],
  [
    'may migrate from a host',
    [{ [HOST]: 'one' }],
    'one',
    'preferredDuringSchedulingIgnoredDuringExecution',
  ],
])('a master %s that Cluster API chose for it', async ([, hosts, name, field]) => {
  const master = { guest: { id: '1', clusterName: 'demo' }, role: 'master', spec: {} };
  const { nodeAffinity } = affinityOf(master, await spreadTo(withHosts(hosts), {}, name));
  expect(Object.keys(nodeAffinity)).toEqual([field]);
  expect(JSON.stringify(nodeAffinity)).toContain(`"values":${JSON.stringify([name])}`);
});

const listing = (modes) => ({
  metadata: {
    annotations: {
      'cdi.harvesterhci.io/storageProfileVolumeModeAccessModes': JSON.stringify(modes),
    },
  },
});

test.for([
  [
    { provisioner: 'driver.longhorn.io', parameters: { migratable: 'true' } },
    [],
    'ReadWriteMany Block',
  ],
  [{ provisioner: 'driver.longhorn.io' }, [], 'ReadWriteOnce Block'],
  [{ provisioner: 'lvm.driver.harvesterhci.io' }, [], 'ReadWriteOnce Block'],
  [
    listing({ Block: ['ReadWriteOnce'], Filesystem: ['ReadWriteMany'] }),
    [],
    'ReadWriteMany Filesystem',
  ],
  [{}, [{ volumeMode: 'Filesystem', accessModes: ['ReadWriteOnce'] }], 'ReadWriteOnce Filesystem'],
  [{}, [], 'ReadWriteMany Block'],
])(
  'a disk of the class %j, whose profile has %j, is %s',
  async ([given, claimPropertySets, mode]) => {
    const harvester = { client: { get: async () => ({ status: { claimPropertySets } }) } };
    const { accessMode, volumeMode } = await findDiskMode(
      harvester,
      merged({ metadata: {} }, given),
    );
    expect(`${accessMode} ${volumeMode}`).toBe(mode);
  },
);
