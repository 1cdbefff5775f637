// A small cluster of real nodes on each of the other two platforms, where the boot data is given as user data.
import { verify } from 'unixcrypt';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { createLogger } from '../../src/common/log.ts';
import { isReady, nodes, secrets, secretText } from '../../src/kube/builtin.ts';
import { simulateHarvester } from '../../src/sandbox/simulator/platforms/harvester-stand-in.ts';
import { vsphereMachines } from '../../src/sandbox/simulator/platforms/vsphere-machines.ts';
import { deleteCluster } from '../support/clusters/claims.ts';
import { harvester } from '../support/providers/harvester.ts';
import { vcenter } from '../support/providers/vsphere.ts';
import { folder, hub } from '../support/sandbox/sandbox.ts';
import { accountSpecFor } from './account.ts';
import { buildOn } from './build.ts';
import { startFarm } from './farm.ts';
import { KUBE_VIP_STAND_IN } from './image/container-images.ts';
import { checkCloudConfig, cloudInitErrors, kubectlIn, outputOf } from './inspect.ts';

describe.each([
  {
    provider: 'vSphere',
    machinesUntil: () => vsphereMachines(vcenter),
    account: { vsphere: { kubeVipImage: KUBE_VIP_STAND_IN } },
    claim: { providerVsphereSpec: { vcenterKcpIp: '192.0.2.100' } },
  },
  {
    provider: 'Harvester',
    machinesUntil: (signal) => simulateHarvester(harvester, createLogger('warn'), signal),
  },
])('on $provider', ({ provider, machinesUntil, account, claim }) => {
  const watching = new AbortController();
  let farm, listMachines, cluster, owner;

  beforeAll(async () => {
    listMachines = machinesUntil(watching.signal);
    farm = await startFarm({ folder, listMachines });
    await hub.patch(
      cloudAccounts,
      { name: provider.toLowerCase() },
      { spec: { ...accountSpecFor(farm), ...account } },
    );
  });
  afterAll(async () => {
    owner?.close();
    await farm?.stop();
    watching.abort();
  });

  test("a master and a worker become Ready Nodes with their VMs' provider ids", async () => {
    ({ cluster, owner } = await buildOn(farm, { provider, masterNum: 1, ...claim }));
    const ready = (await owner.list(nodes)).filter(isReady);
    expect(ready).toHaveLength(2);
    expect(new Set(ready.map(({ spec }) => spec.providerID))).toEqual(
      new Set((await listMachines()).map(({ providerID }) => providerID)),
    );
  });

  test('cloud-init and kubeadm find nothing wrong with the user data of either', async () => {
    expect(farm.nodes()).toHaveLength(2);
    for (const node of farm.nodes()) {
      expect(await farm.eventually(() => cloudInitErrors(node))).toEqual([]);
      const { status, stdout, stderr } = await checkCloudConfig(node, node.userData);
      expect(status, stdout + stderr).toBe(0);
      expect(
        await outputOf(
          node,
          'kubeadm',
          'config',
          'validate',
          '--config',
          '/run/slipway/kubeadm.yaml',
        ),
      ).toBe('ok\n');
    }
  });

  if (provider === 'vSphere') {
    test("root has the password in the owner's Secret, and kube-vip's Pod has given up super-admin.conf", async () => {
      const [master, worker] = farm.nodes();
      const secret = await hub.get(secrets, {
        namespace: cluster.metadata.namespace,
        name: 'real-vm-password',
      });
      const [, hash] = (await outputOf(worker, 'grep', '^root:', '/etc/shadow')).split(':');
      expect(verify(secretText(secret, 'password'), hash)).toBe(true);

      const pod = `kube-vip-${cluster.status.machines[0].nodeName}`;
      await farm.eventually(async () =>
        expect(await kubectlIn(master, '-n', 'kube-system', 'logs', pod)).toBe(
          '192.0.2.100\n- name: kubernetes-admin\n127.0.0.1 localhost kubernetes\n',
        ),
      );
    });
  }

  test('deleting the cluster removes its nodes', async () => {
    await deleteCluster(cluster);
    await farm.eventually(() => expect(farm.nodes()).toEqual([]));
  });
});
