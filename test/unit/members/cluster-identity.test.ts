import { describe, expect, test } from 'vitest';
import { serializeIdentity } from '../../../src/api/cluster-identity.ts';
import { eligibilityOf } from '../../../src/delivery/placement/eligibility.ts';
import { toPlacementCluster } from '../../../src/delivery/placement/placement-cluster.ts';
import { fetchObservedIdentity } from '../../../src/members/access/endpoints.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import {
  statusAfterSuccess,
  identifiedClustersIn,
  statusAfterFailure,
} from '../../../workers/monitors/probe.ts';

const A = { uid: 'uid-a', endpoint: 'at-a' };
const B = { uid: 'uid-b', endpoint: 'at-b' };
const withoutUid = ({ endpoint }) => ({ endpoint });

const registered = (name, id) => ({
  metadata: { name, creationTimestamp: '2025-01-01T00:00:00Z' },
  spec: { id },
  status: { state: 'Approved' },
});

function probed(cluster, identity, { others = [], former } = {}) {
  const fleet = identifiedClustersIn(others);
  return {
    ...cluster,
    status: statusAfterSuccess(cluster, { identity, inventory: {} }, fleet, former),
  };
}

function outcomeOf(cluster) {
  const { identityProblem, incarnation = 0 } = toMember(cluster, 'team');
  return identityProblem?.reason ?? `incarnation ${incarnation}`;
}

test('credentials that led to another cluster are not trusted again when that cluster stops answering', () => {
  const misled = probed(probed(registered('edge'), A), B);
  const status = statusAfterFailure(misled, 'no answer in time', true, []);
  expect(outcomeOf({ ...misled, status })).toBe('DifferentCluster');
});

describe('a later probe', () => {
  const [SAME, NEW, STALLS] = ['incarnation 0', 'incarnation 1', 'DifferentCluster'];

  test.each([
    ['the same cluster at a new address', [A, 'x'], [{ ...A, endpoint: 'moved' }, 'x'], SAME],
    ['another cluster', [A, 'x'], [B, 'x'], STALLS],
    ['another cluster at the same address', [A, 'x'], [{ ...A, uid: B.uid }, 'x'], STALLS],
    ['another cluster, with no id', [A], [B], STALLS],
    ['another cluster, with the id taken out', [A, 'x'], [B], STALLS],
    ['another cluster, with a new id', [A, 'x'], [B, 'y'], NEW],
    ['another cluster, with a first id', [A], [B, 'y'], NEW],
    ['the cluster whose UID the id was all along', [A, B.uid], [B, B.uid], NEW],
    ['the same cluster, with a new id', [A, 'x'], [A, 'y'], SAME],
    ['narrowed credentials', [A, 'x'], [withoutUid(A), 'x'], SAME],
    ['widened credentials', [withoutUid(A), 'x'], [A, 'x'], SAME],
    ['narrow credentials for another address', [A, 'x'], [withoutUid(B), 'x'], STALLS],
    ['narrow credentials, with a first id', [withoutUid(A)], [withoutUid(A), 'x'], SAME],
    ['narrow credentials, with a new id', [withoutUid(A), 'x'], [withoutUid(A), 'y'], NEW],
  ])('decides the identity when it finds %s', (_, [first, firstId], [second, id], outcome) => {
    const known = probed(registered('edge', firstId), first);
    const after = probed({ ...known, spec: { id } }, second);

    expect(outcomeOf(after)).toBe(outcome);
    expect(outcomeOf(probed(after, second)), 'and the probe after it').toBe(outcome);
  });

  test('that finds the right cluster again lifts the stall', () => {
    const stalled = probed(probed(registered('edge'), A), B);

    expect(stalled.status.state).toBe('Offline');
    expect(outcomeOf(probed(stalled, A))).toBe(SAME);
    expect(probed(stalled, A).status.state).toBe('Approved');
  });
});

test('the identity outlasts a restore that loses status, and does not pass to a copy of the manifest', () => {
  const { identity } = probed(registered('edge'), A).status;
  const annotations = { 'slipway.dev/identity': serializeIdentity('edge', identity) };
  const restoredAs = (name) => ({ metadata: { name, annotations }, spec: {} });

  expect(outcomeOf(probed(restoredAs('edge'), B))).toBe('DifferentCluster');
  expect(outcomeOf(probed(restoredAs('copy'), B))).toBe('incarnation 0');
});

test('a name that is registered again is a new incarnation only for another cluster', () => {
  const former = probed(registered('edge'), A).status.identity;

  expect(outcomeOf(probed(registered('edge'), A, { former }))).toBe('incarnation 0');
  expect(outcomeOf(probed(registered('edge'), B, { former }))).toBe('incarnation 1');
});

test('a cluster that is still without kube-system does not pass for the one that had its address', async () => {
  const starting = { endpoint: { server: 'https://a.example' }, get: async () => undefined };
  await expect(fetchObservedIdentity(starting, A)).rejects.toThrow('no namespace kube-system');
  expect((await fetchObservedIdentity(starting, withoutUid(A))).uid).toBeUndefined();
});

describe('two Clusters', () => {
  /** As 0.3.0 stored it: it has answered, and has no identity. */
  const inUse = (name, id, creationTimestamp = '2025-01-01T00:00:00Z') => ({
    metadata: { name, creationTimestamp },
    spec: { id },
    status: { state: 'Approved', lastKeepAliveTime: '2026-01-01T00:00:00Z' },
  });

  test.each([
    ['one UID at two addresses', [A], [{ ...A, endpoint: 'other' }], 'SameCluster'],
    ['one address, where a UID is unknown', [A], [withoutUid(A)], 'SameCluster'],
    ['one id, where a UID is unknown', [A, 'x'], [withoutUid(B), 'x'], 'SameCluster'],
    ['one id and two UIDs', [A, 'x'], [B, 'x'], 'incarnation 0'],
  ])(
    'are told apart or found to be duplicates, given %s',
    (_, [first, firstId], [second, id], outcome) => {
      const others = [probed(inUse('z', firstId), first)];
      const later = probed(registered('a', id), second, { others });

      expect(outcomeOf(later)).toBe(outcome);
      expect(outcomeOf(probed(others[0], first, { others: [later] }))).toBe('incarnation 0');
    },
  );

  test('for one cluster, both in use: the older stays in use, whichever is probed first', () => {
    const [older, newer] = [inUse('z'), inUse('a', undefined, '2025-06-01T00:00:00Z')];
    expect(outcomeOf(older)).toBe('incarnation 0');
    const second = probed(newer, A);
    const first = probed(older, A, { others: [second] });

    expect(outcomeOf(first)).toBe('incarnation 0');
    expect(outcomeOf(probed(second, A, { others: [first] }))).toBe('SameCluster');
    expect(toMember(second, 'team').id).toBe(toMember(first, 'team').id);
  });

  test.each(['Pending', 'Rejected'])(
    'for one cluster: an approved one comes before an older one that is %s',
    (state) => {
      const older = probed(registered('first'), A);
      const unused = { ...older, status: { ...older.status, state } };
      expect(outcomeOf(probed(registered('second'), A, { others: [unused] }))).toBe(
        'incarnation 0',
      );
    },
  );

  test('for one cluster: the one in use stays in use when an older one is approved', () => {
    const older = probed({ ...registered('first'), status: { state: 'Pending' } }, A);
    const inCharge = probed(registered('second'), A, { others: [older] });
    const stalled = probed(older, A, { others: [inCharge] });
    const approved = { ...stalled, status: { ...stalled.status, state: 'Approved' } };
    expect(outcomeOf(probed(inCharge, A, { others: [approved] }))).toBe('incarnation 0');
    expect(outcomeOf(probed(approved, A, { others: [inCharge] }))).toBe('SameCluster');
  });

  test('for one cluster: the duplicate gets no replicas, and neither does one that has not been probed', () => {
    const others = [probed(inUse('z'), A)];
    const closureOf = (cluster) =>
      eligibilityOf(toPlacementCluster(cluster, 'team'), { regions: [] }, 0).unschedulable;

    expect(closureOf(others[0])).toBeUndefined();
    expect(closureOf(registered('a')).reason).toBe('Probing');
    expect(closureOf(probed(registered('a'), A, { others })).reason).toBe('SameCluster');
  });
});
