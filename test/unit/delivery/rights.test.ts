import { describe, expect, test } from 'vitest';
import { subjectOfOwnerId } from '../../../src/delivery/intent/owner-id.ts';
import { clusterProgressOf } from '../../../src/delivery/rollouts/cluster-progress.ts';
import { ADMIN, listOf, memoryFleet, objectsOn, to } from '../../support/delivery/memory-fleet.ts';

const ALL = { all: true };
const SECRET = { apiVersion: 'v1', kind: 'Secret' };
const ROLE = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role' };
const config = (colour, metadata) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata,
  data: { colour },
});
const kindsOn = (member) => objectsOn(member).map(({ kind }) => kind);
const coloursOn = (member) => member.all('configmaps').map(({ data }) => data.colour);

describe('a team', () => {
  test.for([
    ['into another namespace', config('red', { namespace: 'kube-system' }), 'in another namespace'],
    [
      'a cluster-scoped object that the Cluster allows',
      { apiVersion: 'v1', kind: 'PersistentVolume' },
      'is cluster-scoped',
    ],
    ['a Namespace', { apiVersion: 'v1', kind: 'Namespace' }, 'not of a kind'],
    ['RBAC', ROLE, 'is RBAC'],
    ['a token', { ...SECRET, type: 'kubernetes.io/service-account-token' }, 'account token'],
  ])('cannot deliver %s, nor anything in the same List', async ([, object, cause]) => {
    const { deliver, members, setCluster } = await memoryFleet();
    await setCluster('a', { allowedKinds: ['PersistentVolume'] });
    const resource = listOf(config('green'), listOf(object));
    expect(await deliver('team/web', { resource, targets: to('a') })).toMatchObject({
      phase: 'Stalled',
      reason: 'NotAllowed',
      message: expect.stringContaining(cause),
    });
    expect(kindsOn(members.a)).toEqual([]);
  });

  test('may deliver cluster-scoped objects to its own cluster, even if that is open to nobody', async () => {
    const { deliver, members, setCluster } = await memoryFleet();
    await setCluster('a', { ownerNamespace: 'team', allowedNamespaces: [] });
    const resource = { apiVersion: 'v1', kind: 'PersistentVolume' };
    expect((await deliver('team/web', { resource, targets: to('a') })).phase).toBe('Ready');
    expect(kindsOn(members.a)).toEqual(['PersistentVolume']);
  });
});

describe('a cluster that is closed to a team', () => {
  test.for([
    ['by name', to('a', 'b'), 'Stalled', /spec.allowedNamespaces/],
    ['with all', ALL, 'Ready', /^Delivered to 1 cluster; closed to .*: a$/],
  ])(
    'keeps the copies that were sent %s, and gets no edit until it is opened',
    async ([, targets, phase, message]) => {
      const { deliver, pass, members, setCluster } = await memoryFleet();
      await deliver('team/web', { resource: config('green'), targets });
      await setCluster('a', { allowedNamespaces: [] });
      expect(await deliver('team/web', { resource: config('red'), targets })).toMatchObject({
        phase,
        message: expect.stringMatching(message),
        conditions: { a: { reason: 'ClusterNotOpen' } },
      });
      expect([coloursOn(members.a), coloursOn(members.b)]).toEqual([['green'], ['red']]);
      await setCluster('a');
      expect((await pass('team/web')).phase).toBe('Ready');
      expect(coloursOn(members.a)).toEqual(['red']);
    },
  );

  test("takes an administrator's objects, in any namespace", async () => {
    const { deliver, setCluster } = await memoryFleet();
    await setCluster('a', { allowedNamespaces: [] });
    const resource = config('green', { namespace: 'kube-system' });
    expect((await deliver(`${ADMIN}/web`, { resource, targets: to('a') })).phase).toBe('Ready');
  });
});

describe("an administrator's Secret", () => {
  async function withClaimedCluster() {
    const fleet = await memoryFleet();
    await fleet.setCluster('a', { ownerNamespace: 'team' });
    const send = (resource, spec) =>
      fleet.deliver(`${ADMIN}/agent`, { resource, targets: ALL, ...spec });
    return { ...fleet, send };
  }

  test('is on a claimed cluster only while the spec allows that', async () => {
    const { send, members } = await withClaimedCluster();
    expect(await send(SECRET)).toMatchObject({
      phase: 'Ready',
      conditions: { a: { reason: 'SecretWithheld' }, b: { status: 'True' } },
    });
    expect(kindsOn(members.a)).toEqual([]);
    await send(SECRET, { allowSecretsOnClaimedClusters: true });
    expect(kindsOn(members.a)).toEqual(['Secret']);
    await send(SECRET, { allowSecretsOnClaimedClusters: false });
    expect(kindsOn(members.a)).toEqual([]);
  });

  test('that is added to a List leaves the rest of the List on a claimed cluster', async () => {
    const { send, members } = await withClaimedCluster();
    await send(listOf(config('green')));
    const { conditions } = await send(listOf(config('green'), SECRET));
    expect([conditions.a.reason, kindsOn(members.a)]).toEqual(['SecretWithheld', ['ConfigMap']]);
  });

  test('that is withheld from a named target fails the revision there', async () => {
    const { send } = await withClaimedCluster();
    const { phase, reason, message } = await send(SECRET, { targets: to('a') });
    expect([phase, message]).toEqual(['Stalled', expect.stringContaining('could read the Secret')]);
    const result = { outcome: 'Refused', reason, copy: { revision: 2 } };
    expect(clusterProgressOf(result, { revision: 2 }, 0)).toBe('failed');
  });
});

describe("an owner's mark", () => {
  test('names a Distribution or an Application', () => {
    expect(['distribution/team/web.v2', 'application/team/db'].map(subjectOfOwnerId)).toEqual([
      { kind: 'Distribution', namespace: 'team', name: 'web.v2' },
      { kind: 'Application', namespace: 'team', name: 'db' },
    ]);
  });

  test.for([
    undefined,
    'distribution/web',
    'distribution/team/other/web',
    'distribution/../web',
    'distribution/team/web?watch=1',
    'clusterclaim/team/web',
  ])('names nobody if it is %s', (mark) => expect(subjectOfOwnerId(mark)).toBeUndefined());
});
