import { beforeEach, describe, expect, test } from 'vitest';
import { createMemberActivities } from '../../../activities/members/index.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { infrastructures } from '../../../src/api/infrastructure.ts';
import { configMaps, secrets } from '../../../src/kube/builtin.ts';
import { clusterLifecycle } from '../../../src/members/cluster/lifecycle.ts';
import { unreadyMemberReport } from '../../../src/members/cluster/reports.ts';
import { infrastructureLifecycle } from '../../../src/members/infrastructure/lifecycle.ts';
import { CLOUD_CONFIG, INSTALL_CONFIG } from '../../../src/members/infrastructure/names.ts';
import { subjectOf } from '../../../src/runtime/lifecycle.ts';
import { observe } from '../../../src/runtime/observation.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

let server, hub;

beforeEach(() => {
  server = new MemoryServer('hub');
  hub = server.client;
});

function objectOf(lifecycle, name) {
  const read = () => hub.get(lifecycle.kind, { name });
  const observed = async () => observe(lifecycle, await read(), hub);
  return {
    read,
    inputs: async () => (await observed()).inputs,
    patch: (patch) => hub.patch(lifecycle.kind, { name }, patch),
    async step(activity) {
      const { requestDigest, inputsDigest } = await observed();
      const precondition = { ...subjectOf(lifecycle, await read()), requestDigest, inputsDigest };
      return createMemberActivities({ hub, reader: hub }).local[activity](precondition);
    },
    async isWokenBy(change) {
      const before = await observed();
      await change();
      return (await observed()).inputsDigest !== before.inputsDigest;
    },
  };
}

describe('a Cluster', () => {
  const cluster = objectOf(clusterLifecycle, 'edge');
  const setStatus = (status) => cluster.patch({ status });

  beforeEach(() =>
    hub.create(clusters, {
      metadata: { name: 'edge' },
      spec: { secretRef: { name: 'login' } },
      status: { state: 'Approved', lastKeepAliveTime: '2026-01-01T00:00:00Z' },
    }),
  );

  test.each([
    ['its state', () => setStatus({ state: 'Offline' })],
    ['a failed probe', () => setStatus({ probeError: 'refused' })],
    [
      'a conflict of identity',
      () => setStatus({ identityConflict: { reason: 'SameCluster', message: 'as a' } }),
    ],
    [
      'its Secret',
      () => hub.create(secrets, { metadata: { namespace: 'slipway-system', name: 'login' } }),
    ],
    [
      'its Infrastructure on the hub',
      () =>
        hub.create(infrastructures, { metadata: { name: 'edge' }, status: { platform: 'GCP' } }),
    ],
    ['the labels that the member reports', () => setStatus({ infrastructureLabels: { a: 'b' } })],
  ])('is woken by %s', async (_what, change) => {
    expect(await cluster.isWokenBy(change)).toBe(true);
  });

  test('is not woken by heartbeats, by its inventory, or by the renewal of its failover clock', async () => {
    const clockUntil = (validUntil) => ({ startedAt: '2026-01-01T00:00:00Z', validUntil });
    await setStatus({ state: 'Offline', failoverClock: clockUntil('2026-01-01T00:01:00Z') });
    const change = () =>
      setStatus({
        lastKeepAliveTime: '2026-01-01T00:00:15Z',
        readyNodeCount: 3,
        failoverClock: clockUntil('2026-01-01T00:02:00Z'),
      });
    expect(await cluster.isWokenBy(change)).toBe(false);
  });

  test('is woken by a new probe error, which it reads in a step and not from its inputs', async () => {
    await setStatus({ probeError: 'refused' });
    expect(await cluster.isWokenBy(() => setStatus({ probeError: 'Unauthorized' }))).toBe(true);
    expect(JSON.stringify(await cluster.inputs())).not.toContain('Unauthorized');
    expect(await cluster.step('readProbeProblems')).toEqual({ probeError: 'Unauthorized' });
  });

  test.each([
    ['Offline', 'Approved/edge'],
    ['Rejected', 'Rejected/edge'],
    ['Pending', undefined],
  ])('that is %s has its decision copied into an annotation, once', async (state, annotation) => {
    await cluster.patch({
      metadata: { annotations: { 'slipway.dev/decision': 'Approved/edge' } },
      status: { state, identity: { endpoint: 'at-a', since: '2026-01-01T00:00:00Z' } },
    });
    expect((await cluster.inputs()).hasBackupAnnotations).toBe(false);
    await cluster.step('writeBackupAnnotations');
    expect((await cluster.read()).metadata.annotations['slipway.dev/decision']).toBe(annotation);
    expect((await cluster.inputs()).hasBackupAnnotations).toBe(true);
  });

  test.each([
    [{ state: 'Pending' }, 'AwaitingApproval', /does not answer: refused$/],
    [{ state: 'Offline' }, 'Offline', /does not answer \(refused\).* its credentials$/],
    [
      { state: 'Offline', isFailoverSuspended: true },
      'Offline',
      /do not fail over .* NoExecute taint$/,
    ],
  ])('with the inputs %j shows why its probes fail', (inputs, reason, text) => {
    expect(unreadyMemberReport('edge', inputs, 'refused')).toMatchObject({
      reason,
      message: expect.stringMatching(text),
    });
  });

  test('records when it first saw each NoExecute taint that has no time', () => {
    const taints = [
      { key: 'old', effect: 'NoExecute' },
      { key: 'new', effect: 'NoExecute' },
      { key: 'dated', effect: 'NoExecute', timeAdded: '2020-01-01T00:00:00Z' },
      { key: 'soft', effect: 'NoSchedule' },
    ];
    const statusAt = (now, count, status) =>
      clusterLifecycle.toStatus(
        { metadata: { name: 'edge' }, spec: { taints: taints.slice(0, count) }, status },
        {},
        now,
      );
    const { taintsSeen } = statusAt('tuesday', 4, statusAt('monday', 1));
    expect(Object.values(taintsSeen)).toEqual(['monday', 'tuesday']);
  });
});

describe("the hub's Infrastructure", () => {
  const infrastructure = objectOf(infrastructureLifecycle, 'cluster');
  const addConfigMap = (metadata) => () => hub.create(configMaps, { metadata });

  beforeEach(() =>
    hub.create(infrastructures, {
      metadata: { name: 'cluster' },
      spec: { cloudConfig: { name: 'provider', key: 'config' } },
      status: { platform: 'BareMetal' },
    }),
  );

  test.each([
    [
      'its source ConfigMap',
      true,
      addConfigMap({ namespace: 'openshift-config', name: 'provider' }),
    ],
    ["the installer's ConfigMap", true, addConfigMap(INSTALL_CONFIG)],
    ['kube-cloud-config', true, addConfigMap(CLOUD_CONFIG)],
    [
      'its platform status',
      true,
      () => infrastructure.patch({ status: { platformStatus: { type: 'GCP' } } }),
    ],
    ['another ConfigMap', false, addConfigMap({ namespace: 'openshift-config', name: 'other' })],
    ['its own message', false, () => infrastructure.patch({ status: { message: 'up to date' } })],
  ])('is woken by %s: %s', async (_what, isWoken, change) => {
    expect(await infrastructure.isWokenBy(change)).toBe(isWoken);
  });

  test('has its single and listed addresses synced, with one warning for an address that is lost', async () => {
    const baremetal = {
      apiServerInternalIP: '192.0.2.1',
      ingressIP: '192.0.2.9',
      ingressIPs: ['192.0.2.2', '2001:db8::2'],
    };
    await infrastructure.patch({ status: { platformStatus: { baremetal } } });
    await infrastructure.step('syncAddresses');
    expect(await infrastructure.isWokenBy(() => infrastructure.step('syncAddresses'))).toBe(false);
    expect((await infrastructure.read()).status.platformStatus.baremetal).toEqual({
      ...baremetal,
      apiServerInternalIPs: ['192.0.2.1'],
      ingressIP: '192.0.2.2',
    });
    expect(server.all('events')).toMatchObject([
      { type: 'Warning', message: expect.stringContaining('ingressIP was 192.0.2.9') },
    ]);
  });
});
