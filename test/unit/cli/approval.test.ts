import { describe, expect, test } from 'vitest';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { fleetUpgrades } from '../../../src/api/fleet-upgrade.ts';
import { annotations } from '../../../src/api/names.ts';
import { kindsThatAccept, recordDecision } from '../../../src/cli/approval/record.ts';
import { decisionOnClaim } from '../../../src/clusters/approval/decision.ts';
import { awaitingApprovalReport, CANNOT_BUILD } from '../../../src/clusters/approval/reports.ts';
import { merged } from '../../../src/common/json.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { keyIn } from '../../../src/kube/objects.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const stages = [
  { name: 'canary' },
  { name: 'east', requireApproval: true },
  { name: 'west', requireApproval: true },
];
const waitingAtEast = { phase: 'Progressing', stage: 'east', step: 'AwaitingApproval' };

const claim = {
  kind: clusterClaims,
  spec: { clusterName: 'dev', version: 'v1.34.3', provider: 'AWS', masterNum: 1, workerNum: 2 },
  status: { phase: 'Awaiting' },
};
const updateClaim = { kind: clusterUpdateClaims, spec: { clusterName: 'dev', workerNum: 3 } };
const cluster = { kind: clusters, spec: {}, status: { state: 'Pending' } };
const rollout = {
  kind: distributions,
  spec: { rollout: { stages } },
  status: { observedGeneration: 1, rollout: { revision: 3, ...waitingAtEast } },
};
const upgrade = {
  kind: fleetUpgrades,
  spec: { version: 'v1.34.3', stages },
  status: { version: 'v1.34.3', ...waitingAtEast },
};

/** A hub with one object, at generation 1. */
async function hubWith({ kind, ...object }, changes = {}) {
  const server = new MemoryServer('hub');
  const key = keyIn(kind, { namespace: 'team', name: 'one' });
  await server.client.create(kind, merged({ metadata: key, ...object }, changes));
  return {
    server,
    decide: (options) =>
      recordDecision(server.client, { kind, key }, { answer: 'Approved', ...options }),
    readStatus: async () => (await server.client.get(kind, key)).status,
    /** Changes the object between the first read of the decision and its write. */
    editBeforeWrite(patch) {
      server.onRequest = async ({ method }) => {
        if (method !== 'PATCH') return;
        server.onRequest = async () => {};
        await server.client.patch(kind, key, patch);
      };
    },
  };
}

describe('a decision is written to the status', () => {
  test.each([
    [
      'a claim',
      claim,
      { reason: 'CHG-1' },
      { phase: 'Approved', reason: 'CHG-1' },
      'approved: cluster dev, v1.34.3 on AWS, 1 master and 2 workers',
    ],
    ['an update claim', updateClaim, { answer: 'Rejected' }, { phase: 'Rejected' }, 'rejected: '],
    ['a Cluster', cluster, {}, { state: 'Approved' }, 'approved'],
    [
      'the waiting stage of a rollout',
      rollout,
      {},
      { approvals: [{ revision: 3, stage: 'east' }] },
      'revision 3 may enter stage east',
    ],
    [
      'a later stage of a FleetUpgrade',
      upgrade,
      { stage: 'west' },
      { approvals: [{ version: 'v1.34.3', stage: 'west' }] },
      'stage west may upgrade to v1.34.3',
    ],
  ])('of %s', async (_, object, options, status, outcome) => {
    const hub = await hubWith(object);
    expect(await hub.decide(options)).toContain(outcome);
    expect(await hub.readStatus()).toMatchObject(status);
  });

  test.each([
    ['rollout', rollout, { revision: 2 }, { revision: 3 }],
    ['FleetUpgrade', upgrade, { version: 'v1.33.4' }, { version: 'v1.34.3' }],
  ])("and a %s keeps only its current change's approvals", async (_, object, earlier, current) => {
    const [west, east] = ['west', 'east'].map((stage) => ({ ...current, stage }));
    const approvals = [{ ...earlier, stage: 'canary' }, west, east];
    const hub = await hubWith(object, { status: { approvals } });
    await hub.decide();
    expect((await hub.readStatus()).approvals).toEqual([west, east]);
  });

  test('unless the object already has it', async () => {
    const hub = await hubWith(cluster, { status: { state: 'Offline' } });
    expect(await hub.decide()).toBe('is already approved');
    expect(await hub.readStatus()).toEqual({ state: 'Offline' });
  });
});

test('a stage cannot be rejected', () => {
  expect(kindsThatAccept('Rejected')).toEqual([clusterClaims, clusterUpdateClaims, clusters]);
});

test.each([
  ['is at generation 1, not 2', claim, {}, { generation: 2 }],
  ['has no stages', claim, {}, { stage: 'east' }],
  ['is at revision 3, not 2', rollout, {}, { revision: 2 }],
  ['has no rollout for its current spec', rollout, { status: { observedGeneration: 0 } }, {}],
  ['has nothing to approve', rollout, { status: { rollout: { phase: 'Complete' } } }, {}],
  ['is not waiting for an approval', rollout, { status: { rollout: { step: 'Soaking' } } }, {}],
  ['has no stage canary that requires approval', rollout, {}, { stage: 'canary' }],
  ['has no revisions', upgrade, {}, { revision: 1 }],
  ['is not waiting for an approval', upgrade, { status: { version: 'v1.33.4' } }, {}],
])('nothing is written if the object %s', async (cause, object, changes, options) => {
  const hub = await hubWith(object, changes);
  const before = await hub.readStatus();
  await expect(hub.decide(options)).rejects.toThrow(cause);
  expect(await hub.readStatus()).toEqual(before);
});

describe('when the object changes between the read and the write', () => {
  test('a new spec is not approved', async () => {
    const hub = await hubWith(claim);
    hub.editBeforeWrite({ spec: { workerNum: 50 } });
    await expect(hub.decide()).rejects.toThrow('is at generation 2, not 1');
    expect((await hub.readStatus()).phase).toBe('Awaiting');
  });

  test('a new revision is not approved', async () => {
    const hub = await hubWith(rollout);
    hub.editBeforeWrite({ status: { rollout: { revision: 4 } } });
    await expect(hub.decide()).rejects.toThrow('is at revision 4, not 3');
  });

  test('the stage that was waiting is approved, and not the next one', async () => {
    const hub = await hubWith(upgrade);
    hub.editBeforeWrite({ status: { stage: 'west' } });
    await hub.decide();
    expect((await hub.readStatus()).approvals).toEqual([{ version: 'v1.34.3', stage: 'east' }]);
  });
});

describe('the approver is told', () => {
  test('that the claim is paused', async () => {
    const hub = await hubWith(claim, {
      metadata: { annotations: { [annotations.paused]: 'true' } },
    });
    expect(await hub.decide()).toContain('slipway resume');
  });

  test('why the cluster cannot be built', async () => {
    const { message } = awaitingApprovalReport({ warning: `${CANNOT_BUILD}no image` });
    const hub = await hubWith(claim, { status: { message } });
    expect(await hub.decide()).toContain(`\nBut ${CANNOT_BUILD}no image`);
  });

  const causes = [{}];
  test.each([
    ['which role is missing', 403, 'forbidden', undefined, /takes the role slipway-approver$/],
    ["a policy's message", 403, "forbidden: Policy 'p' denied request: not so", causes, /^not so$/],
    ["a CRD rule's message", 422, 'status: Invalid value: "object": not so', causes, /^not so$/],
  ])('%s', async (_, code, message, given, expected) => {
    const hub = await hubWith(claim);
    hub.server.onRequest = async ({ method }) => {
      if (method === 'PATCH') throw new ApiError(code, { message, details: { causes: given } });
    };
    await expect(hub.decide()).rejects.toThrow(expected);
  });
});

test('a rejection is for the spec that was rejected, even before the workflow has seen it', async () => {
  const { server, decide } = await hubWith(claim);
  const key = { namespace: 'team', name: 'one' };
  const fetchDecision = async () => decisionOnClaim(await server.client.get(clusterClaims, key));

  await decide({ answer: 'Rejected' });
  await server.client.patch(clusterClaims, key, { spec: { workerNum: 1 } });
  expect(await fetchDecision()).toBe('Undecided');

  expect(await decide({ answer: 'Rejected' })).toMatch(/^rejected/);
  expect(await fetchDecision()).toBe('Rejected');
});
