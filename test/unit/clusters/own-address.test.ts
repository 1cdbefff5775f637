// A master with a virtual address fills its own address into kubeadm's configuration when it boots.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { kubeVipAdditions } from '../../../activities/providers/vsphere/kube-vip.ts';
import { bootstrapToken } from '../../../src/clusters/kubeadm/bootstrap-token.ts';
import { userData } from '../../../src/clusters/kubeadm/user-data.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { CLUSTER_KEYS } from '../../../src/pki/cluster-pki.ts';
import { readCloudConfig } from '../../../src/sandbox/simulator/boot-data.ts';
import { expectKubeadmAccepts } from '../../support/clusters/kubeadm.ts';
import { run } from '../../support/programs.ts';

const VIRTUAL = '192.0.2.100';
const KUBEADM_FILE = '/run/slipway/kubeadm.yaml';
const ROUTES = `default via 192.0.2.1 dev eth0 proto dhcp src 192.0.2.10 metric 100
default via 198.51.100.1 dev eth1 metric 2001`;
const onCard = (range) => `2: eth0    inet ${range} scope global eth0\\       valid_lft forever`;

const pki = {};
beforeAll(async () => {
  for (const [name, { create }] of Object.entries(CLUSTER_KEYS)) pki[name] = await create();
});

function filesOf(role, settings) {
  const version = 'v1.34.3';
  const ranges = { podCIDR: '10.244.0.0/16', serviceCIDR: '10.96.0.0/12' };
  const boot = {
    cluster: { name: 'dev', version, endpoint: `${VIRTUAL}:6443`, ...ranges, pki },
    role,
    nodeName: 'node-1',
    providerID: 'vsphere://1',
    token: bootstrapToken(pki.ca, 'node-1'),
    settings,
    additions: kubeVipAdditions({ image: 'kube-vip', address: VIRTUAL, version }, role),
  };
  return readCloudConfig(userData(boot)).files;
}

/** Runs the boot script as far as kubeadm, with an `ip` that prints what it is given here. */
async function bootUntilKubeadm(files, { routes = ROUTES, addresses }) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-own-address-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'kubeadm.yaml');
  writeFileSync(file, files.get(KUBEADM_FILE));
  const [start] = files.get('/run/slipway/bootstrap.sh').split(/^kubeadm /m);
  const standIns = `ip() { case "$*" in *route*) echo "$ROUTES" ;; *"dev eth0 "*) echo "$ADDRESSES" ;; esac; }
sed() { command sed "$2" "$FILE" > "$FILE.new" && mv "$FILE.new" "$FILE"; }`;
  const env = { FILE: file, ROUTES: routes, ADDRESSES: addresses.map(onCard).join('\n') };
  const result = await run('bash', ['-c', `${standIns}\n${start}`], { env });
  return { ...result, configuration: readFileSync(file, 'utf8') };
}

const nodeIpsIn = ({ nodeRegistration }) =>
  nodeRegistration.kubeletExtraArgs
    .filter(({ name }) => name === 'node-ip')
    .map(({ value }) => value);

test.for(['init', 'master'])(
  'in the role %s, the kubelet and etcd get the own address, even if the virtual one comes first',
  async (role) => {
    const files = filesOf(role, {
      kubeadm: { kubeProxyConfiguration: { bindAddress: '0.0.0.0' } },
    });
    const { configuration } = await bootUntilKubeadm(files, {
      addresses: [`${VIRTUAL}/32`, '192.0.2.10/24', '192.0.2.11/32'],
    });
    const [node] = parseDocuments(configuration, '');
    expect(nodeIpsIn(node)).toEqual(['192.0.2.10']);
    expect((node.controlPlane ?? node).localAPIEndpoint).toEqual({
      advertiseAddress: '192.0.2.10',
    });
    expect(configuration.match(/192\.0\.2\.10\b/g)).toHaveLength(2);
    await expectKubeadmAccepts(configuration);
  },
);

test.for([
  ['has no address of its own', { addresses: [`${VIRTUAL}/32`] }],
  ['has no default route', { routes: '', addresses: ['192.0.2.10/24'] }],
])('the boot stops if the machine %s', async ([cause, network]) => {
  const { status, stderr } = await bootUntilKubeadm(filesOf('init'), network);
  expect(status).not.toBe(0);
  expect(stderr).toContain(cause);
});

test("a worker's kubelet is left to follow its lease", () => {
  const [node] = parseDocuments(filesOf('worker').get(KUBEADM_FILE), '');
  expect(nodeIpsIn(node)).toEqual([]);
});

test("an account's own node-ip is the only one", () => {
  const kubeletExtraArgs = [{ name: 'node-ip', value: '::' }];
  const kubeadm = { joinConfiguration: { nodeRegistration: { kubeletExtraArgs } } };
  const [node] = parseDocuments(filesOf('master', { kubeadm }).get(KUBEADM_FILE), '');
  expect(nodeIpsIn(node)).toEqual(['::']);
});
