import { expect, test } from 'vitest';
import { handOverAddress } from '../../../activities/providers/vsphere/address-handover.ts';
import { leases, pods } from '../../../src/kube/builtin.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const namespace = 'kube-system';
const LEASE = { namespace, name: 'plndr-cp-lock' };

const podOn = (nodeName, year, { ready = 'True', program = 'kube-vip' } = {}) => ({
  metadata: {
    namespace,
    name: `${program}-${nodeName}`,
    creationTimestamp: `${year}-01-01T00:00:00Z`,
  },
  spec: { nodeName },
  status: { conditions: [{ type: 'Ready', status: ready }] },
});

test.for([
  ['the newest other master', 'old', [podOn('a', 2021), podOn('b', 2022)], 'b'],
  [
    'a master whose kube-vip runs',
    'old',
    [podOn('a', 2021), podOn('b', 2022, { ready: 'False' }), podOn('c', 2023, { program: 'etcd' })],
    'a',
  ],
  ['nobody, if no other kube-vip runs', 'old', [], 'old'],
  ['nobody, if another master has it', 'a', [podOn('a', 2021), podOn('b', 2022)], 'a'],
])(
  "a leaving master hands the API server's address to %s",
  async ([, holder, others, expected]) => {
    const { client } = new MemoryServer('cluster');
    await client.create(leases, { metadata: LEASE, spec: { holderIdentity: holder } });
    await client.create(pods, podOn('old', 2024));
    for (const pod of others) await client.create(pods, pod);

    // The signal cuts short the wait for kube-vip to let go of the address.
    const error = await handOverAddress(client, 'old', AbortSignal.abort()).catch(
      (thrown) => thrown,
    );
    expect((await client.get(leases, LEASE)).spec.holderIdentity).toBe(expected);
    expect(error?.name).toBe(expected === holder ? undefined : 'AbortError');
  },
);
