import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { renderDocuments } from '../../../src/clusters/addons/manifests.ts';
import { bootstrapToken } from '../../../src/clusters/kubeadm/bootstrap-token.ts';
import { kubeadmConfiguration } from '../../../src/clusters/kubeadm/configuration.ts';
import { userData } from '../../../src/clusters/kubeadm/user-data.ts';
import { parseDocuments, toYaml } from '../../../src/kube/yaml.ts';
import { CLUSTER_KEYS } from '../../../src/pki/cluster-pki.ts';
import { readCloudConfig } from '../../../src/sandbox/simulator/boot-data.ts';
import { expectKubeadmAccepts, validateWithKubeadm } from '../../support/clusters/kubeadm.ts';
import { holdsFor } from '../../support/properties.ts';

const pki = {};
beforeAll(async () => {
  for (const [name, { create }] of Object.entries(CLUSTER_KEYS)) pki[name] = await create();
});

const boot = (role, settings, version = 'v1.34.3') => ({
  cluster: {
    name: 'dev',
    version,
    endpoint: 'api.example:6443',
    podCIDR: '192.168.0.0/16',
    serviceCIDR: '10.96.0.0/12',
    hasExternalCloudProvider: true,
    pki,
  },
  role,
  nodeName: 'node-1',
  providerID: 'aws:///eu-west-1a/i-1',
  token: bootstrapToken(pki.ca, 'node-1'),
  settings,
});
const configurationOf = (...args) => toYaml(...kubeadmConfiguration(boot(...args)));

test.each(['init', 'master', 'worker'])(
  'kubeadm accepts the configuration for the role %s, in both formats',
  async (role) => {
    await expectKubeadmAccepts(configurationOf(role));
    // This kubeadm still reads the older format, but not the versions that need it.
    const older = configurationOf(role, undefined, 'v1.30.3').replace('v1.30.3', 'v1.34.3');
    expect(older).toContain('kubeadm.k8s.io/v1beta3');
    await expectKubeadmAccepts(older);
  },
);

test("an account's overrides add to Slipway's arguments, and kubeadm would notice a wrong one", async () => {
  const kubeadm = {
    initConfiguration: {
      nodeRegistration: { imagePullPolicy: 'Never', kubeletExtraArgs: [{ name: 'v', value: '2' }] },
    },
    kubeletConfiguration: { cgroupDriver: 'cgroupfs' },
    kubeProxyConfiguration: { conntrack: { maxPerCore: 0 } },
  };
  const [{ nodeRegistration }] = kubeadmConfiguration(boot('init', { kubeadm }));
  expect(nodeRegistration.kubeletExtraArgs.map(({ name }) => name)).toEqual([
    'provider-id',
    'cloud-provider',
    'v',
  ]);
  await expectKubeadmAccepts(configurationOf('init', { kubeadm }));
  expect(
    (
      await validateWithKubeadm(
        configurationOf('init', { kubeadm: { clusterConfiguration: { typo: 1 } } }),
      )
    ).stderr,
  ).toContain('typo');
});

test("an account's files reach the machine as they were written", async () => {
  const awkward = fc.constantFrom(
    'yes',
    '0644',
    '12:30',
    '2026-01-01',
    '---\nruncmd: [reboot]',
    '{{ x }}',
    ' \n',
    '\t',
    '=',
    '<<',
  );
  await holdsFor(
    fc.array(fc.oneof(awkward, fc.string({ unit: 'grapheme' })), { maxLength: 3 }),
    (pieces) => {
      const content = pieces.join('');
      const { files } = readCloudConfig(
        userData(boot('worker', { files: [{ path: '/etc/note', permissions: '0644', content }] })),
      );
      expect(files.get('/etc/note')).toBe(content);
    },
  );
});

test('a bootstrap token is well formed, repeatable, and different for each machine', async () => {
  await holdsFor(fc.string(), (machine) => {
    const token = bootstrapToken(pki.ca, machine);
    expect(token).toMatch(/^[a-z0-9]{6}\.[a-z0-9]{16}$/);
    expect(
      [
        bootstrapToken(pki.ca, machine),
        bootstrapToken(pki.ca, `${machine}x`),
        bootstrapToken(pki.etcd, machine),
      ].filter((other) => other === token),
    ).toHaveLength(1);
  });
});

test("an add-on's variables stay text, and its shell variables stay", () => {
  const documents = parseDocuments(
    'apiVersion: v1\nkind: ConfigMap\ndata:\n  run: echo ${HOME} ${slipway.clusterName}',
    'the add-on',
  );
  const [{ data }] = renderDocuments({ name: 'cni' }, documents, () => '"\nkind: $&');
  expect(data).toEqual({ run: 'echo ${HOME} "\nkind: $&' });
});
