// A small cluster of real nodes on each of the other two platforms, where the boot data is given as user data.
import { verify } from 'unixcrypt';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { networkConfig } from '../../src/clusters/kubeadm/network-config.ts';
import { createLogger } from '../../src/common/log.ts';
import { merged } from '../../src/common/json.ts';
import { fromBase64, isReady, nodes, secrets, secretText } from '../../src/kube/builtin.ts';
import { simulateHarvester } from '../../src/sandbox/simulator/platforms/harvester-stand-in.ts';
import { vsphereMachines } from '../../src/sandbox/simulator/platforms/vsphere-machines.ts';
import { deleteCluster } from '../support/clusters/claims.ts';
import { harvester } from '../support/providers/harvester.ts';
import { findInVcenter, readVm, vcenter } from '../support/providers/vsphere.ts';
import { folder, hub } from '../support/sandbox/sandbox.ts';
import { accountSpecFor } from './account.ts';
import { buildOn } from './build.ts';
import { startFarm } from './farm.ts';
import { KUBE_VIP_STAND_IN } from './image/container-images.ts';
import { checkCloudConfig, cloudInitErrors, etcdctlIn, kubectlIn, outputOf } from './inspect.ts';

const VIRTUAL_ADDRESS = '192.0.2.100';

/** The nodes get their real addresses from the farm. These appear only in their network configuration. */
const POOL = {
  subnet: '192.0.2.0/24',
  ranges: [{ start: '192.0.2.10', end: '192.0.2.19' }],
  gateway: '192.0.2.1',
  dnsServers: ['192.0.2.2'],
  searchDomains: ['corp.example'],
};

/** What cloud-init can write, and lines that it must write for the second address of the pool and for DHCP. */
const NETWORK_FORMATS = [
  {
    format: 'netplan',
    distro: 'ubuntu',
    static: ['set-name: eth0', '- 192.0.2.11/24', 'gateway4: 192.0.2.1'],
    dhcp: ['set-name: eth0', 'dhcp4: true', 'dhcp-identifier: mac', 'critical: true'],
  },
  {
    format: 'eni',
    distro: 'debian',
    static: ['iface eth0 inet static', 'address 192.0.2.11/24', 'gateway 192.0.2.1'],
    dhcp: ['iface eth0 inet dhcp'],
  },
  {
    format: 'networkd',
    distro: 'photon',
    static: ['Name=eth0', 'Address=192.0.2.11/24', 'Gateway=192.0.2.1'],
    dhcp: ['Name=eth0', 'DHCP=ipv4'],
  },
  {
    format: 'sysconfig',
    distro: 'rhel',
    static: ['DEVICE=eth0', 'IPADDR=192.0.2.11', 'GATEWAY=192.0.2.1'],
    dhcp: ['DEVICE=eth0', 'BOOTPROTO=dhcp'],
  },
  {
    format: 'network-manager',
    distro: 'rhel',
    static: ['method=manual', 'address1=192.0.2.11/24', 'gateway=192.0.2.1'],
    dhcp: ['method=auto'],
  },
];

/** Returns the lines of every file that cloud-init writes. The command only converts, and probes nothing. */
async function convertNetworkConfig(node, metadata, { format, distro }) {
  // The files for systemd-networkd are given to its user, which the image lacks.
  const script = `grep -q ^systemd-network: /etc/passwd || echo systemd-network:x:998:998::/:/bin/false >>/etc/passwd
  grep -q ^systemd-network: /etc/group || echo systemd-network:x:998: >>/etc/group
  cd "$(mktemp -d)"
  cat >metadata
  cloud-init devel net-convert -p metadata -k yaml -d "$PWD/files" -O "$0" -D "$1"
  grep -r -h . files`;
  const { status, stdout, stderr } = await node.run(['sh', '-ec', script, format, distro], {
    input: metadata,
  });
  expect(status, stderr).toBe(0);
  return stdout.split('\n').map((line) => line.trim());
}

/** Leaves a master as a renewed lease can leave it: kube-vip's address comes before its own. */
const PUT_VIRTUAL_ADDRESS_FIRST = `if [ -e /etc/kubernetes/manifests/kube-vip.yaml ]; then
  ip address add ${VIRTUAL_ADDRESS}/32 dev eth0
  ip address delete "$ADDRESS/24" dev eth0
  ip address add "$ADDRESS/24" dev eth0
  ip route replace default via "$GATEWAY"
  hosts=$(sed "s/^$ADDRESS /${VIRTUAL_ADDRESS} /" /etc/hosts)
  echo "$hosts" > /etc/hosts
fi`;

describe.each([
  {
    provider: 'vSphere',
    machinesUntil: () => vsphereMachines(vcenter),
    account: {
      vsphere: { kubeVipImage: KUBE_VIP_STAND_IN, addressPools: [POOL] },
      machines: { preKubeadmCommands: [PUT_VIRTUAL_ADDRESS_FIRST] },
    },
    claim: { providerVsphereSpec: { vcenterKcpIp: VIRTUAL_ADDRESS } },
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
      { spec: merged(accountSpecFor(farm), account) },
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
    test("the Node, etcd and the API server have the master's own address, though kube-vip's is the first on its card", async () => {
      const [master] = farm.nodes();
      const onCard = await outputOf(master, 'ip', '-4', '-o', 'address', 'show', 'dev', 'eth0');
      expect(onCard.match(/(?<=inet )[\d.]+/g)).toEqual([VIRTUAL_ADDRESS, master.address]);

      const node = await owner.get(nodes, { name: cluster.status.machines[0].nodeName });
      const { members } = await etcdctlIn(master, 'member', 'list');
      const apiServers = '--output=jsonpath={.endpoints[*].addresses[*]}';
      expect({
        node: node.status.addresses.filter(({ type }) => type === 'InternalIP'),
        etcd: members.flatMap(({ peerURLs }) => peerURLs),
        apiServer: await kubectlIn(master, 'get', 'endpointslice', 'kubernetes', apiServers),
      }).toEqual({
        node: [{ type: 'InternalIP', address: master.address }],
        etcd: [`https://${master.address}:2380`],
        apiServer: master.address,
      });
    });

    describe.for(NETWORK_FORMATS)('for $format, cloud-init converts', (target) => {
      const convert = (metadata) => convertNetworkConfig(farm.nodes()[1], metadata, target);

      test("the worker's metadata, with its static address", async () => {
        const vm = await readVm(await findInVcenter(`vm/${cluster.status.machines[1].nodeName}`));
        const lines = await convert(fromBase64(vm['config.extraConfig']['guestinfo.metadata']));
        expect(lines).toEqual(expect.arrayContaining(target.static));
        const { macAddress } = vm['config.hardware.device'].find((device) => device.macAddress);
        for (const text of [macAddress, ...POOL.dnsServers, ...POOL.searchDomains]) {
          expect(lines.join('\n').toLowerCase()).toContain(text);
        }
      });

      test('the settings of a master on DHCP', async () => {
        const network = networkConfig([{ macAddress: '00:50:56:aa:bb:cc', keepsLease: true }]);
        expect(await convert(JSON.stringify({ network }))).toEqual(
          expect.arrayContaining(target.dhcp),
        );
      });
    });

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
          `${VIRTUAL_ADDRESS}\n- name: kubernetes-admin\n127.0.0.1 localhost kubernetes\n`,
        ),
      );
    });
  }

  test('deleting the cluster removes its nodes', async () => {
    await deleteCluster(cluster);
    await farm.eventually(() => expect(farm.nodes()).toEqual([]));
  });
});
