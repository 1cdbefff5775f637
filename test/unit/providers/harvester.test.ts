import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { withCredentials } from '../../../activities/providers/harvester/cloud-provider.ts';
import { machineTypeOf, candidateNamesOf } from '../../../activities/providers/harvester/marks.ts';
import { confineToZone } from '../../../activities/providers/harvester/placement.ts';
import { withGuestSetup } from '../../../activities/providers/harvester/user-data.ts';
import { hostNameOf } from '../../../src/clusters/maintenance/machines.ts';
import { toBase64 } from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { holdsFor } from '../../support/properties.ts';

const LABEL = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;
const login = { user: 'ubuntu', publicKey: 'ssh-ed25519 AAAA a: #b' };
const read = (text) => parseDocuments(text, 'user data')[0];

test('bootstrap data keeps its header, its expressions and the spelling of its values', () => {
  const merged = withGuestSetup(
    '## template: jinja\r\n#cloud-config\r\nhostname: {{ v1.local_hostname }}\r\nwrite_files:\r\n  - { path: /a, permissions: 0640, content: \'{{ ds.meta_data["x"] }}\' }\r\n',
    login,
  );
  expect(merged).toMatch(
    /^## template: jinja\r?\n#cloud-config\nhostname: \{\{ v1.local_hostname \}\}\n/,
  );
  expect(merged).toContain(`permissions: 0640, content: '{{ ds.meta_data["x"] }}'`);
});

test("its lists come after ours, its other keys win, and its users are not given the image's back", () => {
  const given =
    '#cloud-config\n---\npackage_update: false\npackages:\nruncmd: [kubeadm init]\nusers:\n  - name: core\nssh_authorized_keys: theirs\n';
  expect(read(withGuestSetup(given, login))).toEqual({
    package_update: false,
    packages: ['qemu-guest-agent'],
    runcmd: [['systemctl', 'enable', '--now', 'qemu-guest-agent.service'], 'kubeadm init'],
    users: [
      expect.objectContaining({ name: 'ubuntu', ssh_authorized_keys: [login.publicKey] }),
      { name: 'core' },
    ],
    ssh_authorized_keys: [login.publicKey, 'theirs'],
  });
  expect(read(withGuestSetup('#cloud-config', login)).users[0]).toBe('default');
});

test('a user that it already has gets only the key, and an empty name makes none', () => {
  const given =
    '#cloud-config\nusers: [{ name: ubuntu, sudo: false, ssh_authorized_keys: [theirs] }]\n';
  expect(read(withGuestSetup(given, login)).users).toEqual([
    { name: 'ubuntu', sudo: false, ssh_authorized_keys: [login.publicKey, 'theirs'] },
  ]);
  expect(read(withGuestSetup('#cloud-config\n', { ...login, user: '' }))).not.toHaveProperty(
    'users',
  );
});

test.each([
  '{"ignition":{"version":"3.4.0"}}',
  'version: v1alpha1\nmachine:\n  type: controlplane\n',
  '#!/bin/sh\necho "#cloud-config"\n',
  '#cloud-config-archive\n- type: x\n',
  '## template: jinja\n#cloud-config\n{% if v1.distro == "ubuntu" %}\nruncmd: [a]\n{% endif %}\n',
])('%j is passed on as it is', (bootstrap) => {
  expect(withGuestSetup(bootstrap, login)).toBeUndefined();
});

const request = {
  cloudConfigCredentialsSecretName: 'cloud-config',
  cloudConfigCredentialsSecretKey: 'config',
};
const secret = (namespace, name) =>
  `apiVersion: v1\nkind: Secret\nmetadata: { namespace: ${namespace}, name: ${name} }\ndata: { other: eA== }\n`;

test('credentials go into the one Secret that was named, wherever it stands, and no other byte changes', () => {
  const before = `# Kept\n${secret('default', 'cloud-config')}---\n${secret('kube-system', 'other')}--- # This one\n`;
  const after = '---\nkind: ConfigMap # Kept too\n';
  const filled = withCredentials(
    before + secret('kube-system', 'cloud-config') + after,
    request,
    'kubeconfig',
  );
  expect([filled.startsWith(before), filled.endsWith(after)]).toEqual([true, true]);
  expect(parseDocuments(filled, 'manifests').map(({ data }) => data)).toEqual([
    { other: 'eA==' },
    { other: 'eA==' },
    { other: 'eA==', config: toBase64('kubeconfig') },
    undefined,
  ]);
  expect(withCredentials(filled, request, 'kubeconfig')).toBe(filled);
});

test.each(['', 'kind: ConfigMap', 'kind: ConfigMap\r\n---\r\n', '{"kind": "ConfigMap"}\n'])(
  'the Secret is added to %j',
  (manifests) => {
    const filled = withCredentials(manifests, request, 'kubeconfig');
    expect(parseDocuments(filled, 'manifests')).toEqual([
      ...parseDocuments(manifests, 'manifests'),
      expect.objectContaining({
        kind: 'Secret',
        metadata: { namespace: 'kube-system', name: 'cloud-config' },
        data: { config: toBase64('kubeconfig') },
      }),
    ]);
    expect(withCredentials(filled, request, 'kubeconfig')).toBe(filled);
  },
);

test("a balancer has the original provider's name", () => {
  expect(candidateNamesOf({ id: '1', namespace: 'demo-ns', name: 'demo-hv' }, 'lb')).toMatchObject({
    plain: 'demo-ns-demo-hv-lb',
    fits: true,
  });
  expect(candidateNamesOf({ id: '1', namespace: '1st', name: 'v1.2' }, 'lb').plain).toBe(
    'a-1st-v1-2-lb',
  );
});

test('names of any length stay valid, and those of two clusters differ however they are cut', async () => {
  const name = (maxLength) =>
    fc.stringMatching(new RegExp(`^[a-z][ab-]{0,${maxLength - 2}}a$`), { size: 'max' });
  await holdsFor(name(63), name(63), name(47), (namespace, long, clusterName) => {
    const [ours, theirs] = ['0123456789abcdef', 'fedcba9876543210'].map((id) => {
      const guest = { id, namespace, name: long, clusterName: long };
      const { plain, unique } = candidateNamesOf(guest, 'lb');
      const host = hostNameOf(
        { id, clusterName },
        { name: `${clusterName}-worker-1000`, role: 'worker' },
      );
      for (const each of [plain, unique, host, machineTypeOf(guest)]) expect(each).toMatch(LABEL);
      return [unique, host];
    });
    expect(new Set([...ours, ...theirs]).size).toBe(4);
  });
});

test.each([
  ['says nothing of zones', undefined, undefined, 'a'],
  ['allows that zone', undefined, ['In', 'a', 'b'], 'a'],
  ['asks for another', undefined, ['In', 'b'], undefined],
  ['forbids that zone', undefined, ['NotIn', 'a'], undefined],
  ['has a failureDomain', { value: 'b' }, undefined, 'b'],
])('a VM that replaces one in zone a, and whose template %s', (_case, domain, rule, zone) => {
  const [operator, ...values] = rule ?? [];
  const nodeSelectorTerms = [
    { matchExpressions: [{ key: 'topology.kubernetes.io/zone', operator, values }] },
  ];
  const nodeAffinity = rule && {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  expect(confineToZone({ domain }, { nodeAffinity }, 'a').domain?.value).toBe(zone);
});
