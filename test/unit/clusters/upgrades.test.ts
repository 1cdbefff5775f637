import { expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import { checkLimits } from '../../../src/clusters/accounts/limits.ts';
import { atVersion } from '../../../src/clusters/blueprint/blueprint.ts';
import { nextOpening } from '../../../src/clusters/fleet-upgrades/windows.ts';
import {
  bindingsFor,
  configurationFor,
  coreDnsFor,
  removedApisIn,
} from '../../../src/clusters/kubeadm/upgrade.ts';

const NIGHTS = [{ days: ['Fri'], start: '22:00', end: '4:00' }];

test.each([
  ['before it opens', NIGHTS, '2026-12-25T12:00Z', '2026-12-25T21:00Z'],
  ['after midnight, while it is still open', NIGHTS, '2026-12-26T02:59Z', '2026-12-26T02:59Z'],
  ['as it closes', NIGHTS, '2026-12-26T03:00Z', '2027-01-01T21:00Z'],
  ['in summer', NIGHTS, '2026-07-01T00:00Z', '2026-07-03T20:00Z'],
  [
    'when the clocks skip all of it',
    [{ days: ['Sun'], start: '02:30', end: '03:00' }],
    '2026-03-28T12:00Z',
    '2026-04-05T00:30Z',
  ],
  [
    'when it lasts all day',
    [{ days: ['Sat'], start: '00:00', end: '00:00' }],
    '2026-12-26T22:59Z',
    '2026-12-26T22:59Z',
  ],
])('a window in Oslo, %s', (_when, windows, now, opening) => {
  expect(new Date(nextOpening({ windows, timeZone: 'Europe/Oslo' }, Date.parse(now)))).toEqual(
    new Date(opening),
  );
});

test("kubeadm's stored configuration follows the version into v1beta4, and back", () => {
  const old = {
    apiVersion: 'kubeadm.k8s.io/v1beta3',
    kubernetesVersion: 'v1.30.3',
    apiServer: { extraArgs: { 'audit-log-path': '-' }, timeoutForControlPlane: '8m' },
    etcd: { local: { dataDir: '/var/lib/etcd', extraArgs: { 'quota-backend-bytes': '1' } } },
    networking: { podSubnet: '10.0.0.0/16' },
  };
  const converted = configurationFor(old, 'v1.31.4');
  expect(converted).toEqual({
    ...old,
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    kubernetesVersion: 'v1.31.4',
    apiServer: { extraArgs: [{ name: 'audit-log-path', value: '-' }] },
    etcd: {
      local: { dataDir: '/var/lib/etcd', extraArgs: [{ name: 'quota-backend-bytes', value: '1' }] },
    },
    featureGates: { ControlPlaneKubeletLocalMode: true },
  });
  expect(configurationFor(converted, 'v1.30.3')).toEqual({
    ...old,
    apiServer: { extraArgs: old.apiServer.extraArgs },
    featureGates: {},
  });
  expect(configurationFor(converted, 'v1.36.0').featureGates).toEqual({});
  const namesFor = (version) => bindingsFor(version).map(({ metadata }) => metadata.name);
  expect(namesFor('v1.28.0')).toEqual(['kubeadm:apiserver-kubelet-client']);
  for (const version of ['v1.29.0', 'v1.33.12', 'v1.37.0']) {
    expect(namesFor(version)).toEqual([
      'kubeadm:cluster-admins',
      'kubeadm:apiserver-kubelet-client',
    ]);
  }
});

test('an API counts as removed from the release that the metric names', () => {
  const metrics = [
    'apiserver_requested_deprecated_apis{group="",removed_release="",resource="endpoints",subresource="",version="v1"} 1',
    'apiserver_requested_deprecated_apis{group="policy",removed_release="1.25",resource="podsecuritypolicies",subresource="",version="v1beta1"} 1',
  ].join('\n');
  expect(['v1.24.9', 'v1.25.0'].map((version) => removedApisIn(metrics, version))).toEqual([
    [],
    ['podsecuritypolicies.v1beta1.policy'],
  ]);
});

test('an image that the spec names serves only the version that it was named with', () => {
  const account = { spec: { images: [{ version: 'v1.34.3', name: 'theirs' }] } };
  const metadata = { annotations: { 'slipway.dev/image-versions': '{"ours":"v1.33.4"}' } };
  const templateFor = (vcenterTemplate, version) => {
    const spec = {
      provider: 'vSphere',
      version: 'v1.34.3',
      providerVsphereSpec: { vcenterTemplate },
    };
    return atVersion({ cluster: { metadata, spec }, account, platform: platforms.vSphere }, version)
      .cluster.spec.providerVsphereSpec.vcenterTemplate;
  };
  expect([
    templateFor('ours', 'v1.33.4'),
    templateFor('ours', 'v1.34.3'),
    templateFor('newer', 'v1.34.3'),
  ]).toEqual(['ours', undefined, 'newer']);
});

test('machines that a stopped change has left behind count against the limit', () => {
  const account = {
    metadata: { name: 'aws' },
    spec: { limits: [{ namespaces: ['*'], machines: 12 }] },
  };
  const size = { masterNum: 1, workerNum: 1 };
  const neighbour = (machines) => ({
    metadata: { name: 'old' },
    spec: { ...size, accountName: 'aws' },
    status: {
      ...size,
      machines: Array.from({ length: machines }, (_, index) => ({
        role: index === 0 ? 'master' : 'worker',
      })),
    },
  });
  const grow = (machines) => () =>
    checkLimits({
      account,
      namespace: 'team',
      name: 'new',
      to: { masterNum: 1, workerNum: 9 },
      neighbours: [neighbour(machines)],
    });
  expect(grow(3), 'a surge is free').not.toThrow();
  expect(grow(13)).toThrow('would make it 22');
});

test.for([
  ['v1.35.3', 'v1.13.1'],
  ['v1.37.0', 'v1.14.6'],
  ['v1.99.0', 'v1.20.10'],
])("%s gets CoreDNS %s: kubeadm's if Slipway knows it, or else the masters'", ([version, tag]) => {
  const masterWith = (...names) => ({ status: { images: [{ names }] } });
  const masters = [
    masterWith('registry.example/coredns/coredns@sha256:0a', 'registry.example/coredns:v1.20.9'),
    masterWith('registry.example/coredns/coredns:v1.20.10', 'registry.example/pause:v1.30.0'),
  ];
  expect(coreDnsFor(version, masters)).toBe(tag);
});
