import { describe, expect, test } from 'vitest';
import { applicationInputs } from '../../../src/delivery/lifecycles/application/inputs.ts';
import { distributionInputs } from '../../../src/delivery/lifecycles/distribution/inputs.ts';
import { to } from '../../support/delivery/memory-fleet.ts';

const THEN = '2026-01-01T00:00:00Z';
const LATER = '2026-01-01T00:01:00Z';

const inputsGivenFleet = (owner, fleet) =>
  (owner.spec.template ? applicationInputs : distributionInputs)(owner, fleet);

const cluster = (name, { labels, spec, status } = {}) => ({
  metadata: { name, labels },
  spec: { region: 'east', allowedNamespaces: ['*'], ...spec },
  status: { state: 'Approved', lastKeepAliveTime: THEN, ...status },
});
const object = (spec, status, metadata) => ({
  metadata: { namespace: 'team', name: 'web', ...metadata },
  spec: { deletionTimeoutSeconds: 300, ...spec },
  status,
});
const distribution = (spec, ...rest) =>
  object({ resource: {}, deploy: true, targets: to('a'), ...spec }, ...rest);
const application = (spec, ...rest) =>
  object({ template: {}, regions: ['east'], ...spec }, ...rest);

const OFFLINE = { status: { state: 'Offline' } };
const CLOSED = { spec: { allowedNamespaces: [] } };
const CLOSED_OFFLINE = { ...CLOSED, ...OFFLINE };
const CLAIMED = { spec: { allowedNamespaces: [], ownerNamespace: 'team' } };
const TO_ALL = { targets: { all: true } };
const LABELLED = { labels: { tier: 'gold' } };
const TAINTED = { spec: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] } };
const HOLDS_A = { inventory: { clusters: ['a'] } };
const conflict = (message) => ({
  status: { identityConflict: { reason: 'SameCluster', message } },
});
const clock = (startedAt, validUntil) => ({
  status: { state: 'Offline', failoverClock: { startedAt, validUntil } },
});

/** Whether the inputs differ when Cluster a changes from `before` to `after`. */
const wakes = (owner, after, before = {}) =>
  inputsGivenFleet(owner, [cluster('a', before)]).fleet !==
  inputsGivenFleet(owner, [cluster('a', after)]).fleet;

describe('a change of a Cluster wakes', () => {
  test.for([
    ['a Distribution when its target goes offline', distribution(), OFFLINE],
    [
      'a Distribution when its target is closed',
      distribution(),
      { spec: { allowedNamespaces: [] } },
    ],
    [
      'a Distribution when its target is claimed',
      distribution(),
      { spec: { ownerNamespace: 'x' } },
    ],
    ['a Distribution when its target turns out to be another', distribution(), conflict('')],
    [
      'a Distribution to all when the cluster is approved',
      distribution({ targets: { all: true } }),
      {},
      { status: { state: 'Pending' } },
    ],
    ['a Distribution to all when the cluster is opened', distribution(TO_ALL), {}, CLOSED],
    [
      "an administrator's Distribution, which no cluster is closed to",
      distribution(TO_ALL, { isAdministrative: true }),
      CLOSED_OFFLINE,
      CLOSED,
    ],
    [
      'a deleted Distribution when a closed cluster with copies returns',
      distribution(TO_ALL, HOLDS_A, { deletionTimestamp: THEN }),
      CLOSED,
      CLOSED_OFFLINE,
    ],
    ['a Distribution with overrides when labels change', distribution({ overrides: [] }), LABELLED],
    ['a Distribution with a rollout when labels change', distribution({ rollout: {} }), LABELLED],
    [
      'a Distribution when a former target with copies returns',
      distribution({ targets: to('b') }, HOLDS_A),
      {},
      OFFLINE,
    ],
    [
      'an Application when a closed cluster with copies returns',
      application({}, HOLDS_A),
      CLOSED,
      CLOSED_OFFLINE,
    ],
    [
      "an administrator's Application, which no cluster is closed to",
      application({}, {}, { namespace: 'slipway-system' }),
      CLOSED,
      CLOSED_OFFLINE,
    ],
    [
      'an Application when a cluster that its team has claimed returns',
      application(),
      CLAIMED,
      { ...CLAIMED, ...OFFLINE },
    ],
    ['an Application when the cluster is tainted', application(), TAINTED],
    ['an Application when labels change', application(), LABELLED],
    ['an Application when the cloud area changes', application(), { spec: { cloudArea: 'edge' } }],
    [
      'an Application that is placed there, outside its regions',
      application({ regions: ['west'] }, { clusters: ['a'] }),
      OFFLINE,
    ],
    ['an Application when the failover clock restarts', application(), clock(LATER), clock(THEN)],
  ])('%s', ([, ...change]) => expect(wakes(...change)).toBe(true));
});

describe('nothing is woken by', () => {
  test.for([
    ['a heartbeat', distribution(), { status: { lastKeepAliveTime: LATER } }],
    ['a cluster that is not a target', distribution({ targets: to('b') }), OFFLINE],
    ['labels that no selector reads', distribution(), LABELLED],
    ['another wording of a message', distribution(), conflict('new'), conflict('old')],
    ['a cluster of another region', application({ regions: ['west'] }), TAINTED],
    ['the renewal of a failover clock', application(), clock(THEN, LATER), clock(THEN, THEN)],
  ])('%s', ([, ...change]) => expect(wakes(...change)).toBe(false));

  test.for([
    ['a Distribution to all', distribution(TO_ALL)],
    ['a Distribution that names it', distribution()],
    ['a Distribution whose copies it still has', distribution(TO_ALL, HOLDS_A)],
    ['an Application of its region', application()],
  ])('the outage of a cluster that is closed to %s', ([, owner]) =>
    expect(wakes(owner, CLOSED_OFFLINE, CLOSED)).toBe(false),
  );

  test.for([distribution(TO_ALL), application()])('a closed cluster that joins', (owner) =>
    expect(inputsGivenFleet(owner, [cluster('a', CLOSED)])).toEqual(inputsGivenFleet(owner, [])),
  );

  test('the order in which the Clusters are listed', () => {
    const fleet = ['a', 'b', 'c'].map((name) => cluster(name));
    for (const owner of [distribution({ targets: { all: true } }), application()]) {
      expect(inputsGivenFleet(owner, fleet.toReversed())).toEqual(inputsGivenFleet(owner, fleet));
    }
  });

  test.for([
    ['a delivery', {}, {}, HOLDS_A],
    ['the cleaning of a former target', { targets: to('b') }, HOLDS_A, {}],
    ['the start of a rollout', { rollout: {} }, {}, { rollout: { revision: 1 } }],
  ])("the workflow's own record of %s", ([, spec, before, after]) => {
    const inputsWith = (status) => inputsGivenFleet(distribution(spec, status), [cluster('a')]);
    expect(inputsWith(after)).toEqual(inputsWith(before));
  });
});

test('a deletion ends the rollout, and counts its timeout from the deletion timestamp', () => {
  const deleted = distribution({ rollout: {} }, {}, { deletionTimestamp: THEN });
  expect(inputsGivenFleet(deleted, [])).toMatchObject({
    hasRollout: false,
    hasLeftoverRevisions: true,
    abandonAt: Date.parse(THEN) + 300_000,
  });
});

test.for([true, false])('the workflow is told that spec.deploy is %s', (deploy) =>
  expect(inputsGivenFleet(distribution({ deploy }), []).deploy).toBe(deploy),
);
