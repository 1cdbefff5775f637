import { describe, expect, test } from 'vitest';
import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import { SubjectApprovals } from '../../../activities/runtime/approvals.ts';
import { approvals } from '../../../src/api/approval.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { fleetUpgrades } from '../../../src/api/fleet-upgrade.ts';
import { annotations } from '../../../src/api/names.ts';
import { approvalsView } from '../../../src/cli/approval/list.ts';
import { prepareDecision, writeDecision } from '../../../src/cli/approval/record.ts';
import { decisionOnClaim, decisionOnUpdateClaim } from '../../../src/clusters/approval/decision.ts';
import { awaitingApprovalReport, CANNOT_BUILD } from '../../../src/clusters/approval/reports.ts';
import { merged } from '../../../src/common/json.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { keyIn } from '../../../src/kube/objects.ts';
import { approvalsOn, CALLER, clientOf } from '../../support/approvals.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const stages = [
  { name: 'canary', clusters: { names: ['a'] } },
  { name: 'east', clusters: { names: ['b'] }, requireApproval: true },
  { name: 'west', requireApproval: true },
];
const waitingAtEast = { phase: 'Progressing', passed: [], stage: 'east', step: 'AwaitingApproval' };

const claim = {
  kind: clusterClaims,
  spec: { clusterName: 'dev', version: 'v1.34.3', provider: 'AWS', masterNum: 1, workerNum: 2 },
  status: { phase: 'Awaiting', observedGeneration: 1 },
};
const updateClaim = {
  kind: clusterUpdateClaims,
  spec: { clusterName: 'dev', updatedWorkerNum: 3 },
};
const cluster = { kind: clusters, spec: { token: 'cGxhbnRlZA==' }, status: { state: 'Pending' } };
const rollout = {
  kind: distributions,
  spec: { rollout: { stages } },
  status: {
    observedGeneration: 1,
    gates: { stages },
    rollout: { revision: 3, history: [{ revision: 3, digest: 'third' }], ...waitingAtEast },
  },
};
const upgrade = {
  kind: fleetUpgrades,
  spec: { version: 'v1.34.3', stages },
  status: { observedGeneration: 1, version: 'v1.34.3', gates: { stages }, ...waitingAtEast },
};

/** A hub with one object, at generation 1, and the Approvals that its status asks for. */
async function hubWith({ kind, ...object }, changes = {}) {
  const server = new MemoryServer('hub');
  const hub = clientOf(server);
  const key = keyIn(kind, { namespace: 'team', name: 'one' });
  const read = () => hub.get(kind, key);
  const approvalsOf = async () => SubjectApprovals.of(hub, lifecycles[kind.kind], await read());
  const ask = async () => (await approvalsOf()).askFor((await read()).status);
  await hub.create(kind, merged({ metadata: key, ...object }, changes));
  await ask();
  return {
    server,
    read,
    /** `meanwhile` runs after the change has been shown, and before the decision is written. */
    async decide(options, { target = { kind, key }, meanwhile } = {}) {
      const given = { answer: 'Approved', ...options };
      const prepared = await prepareDecision(hub, target, given);
      await meanwhile?.();
      if (prepared) await writeDecision(hub, prepared, given);
      return prepared;
    },
    edit: (patch) => hub.patch(kind, key, patch).then(ask),
    /** The status once Slipway has taken the decisions over. */
    async settledStatus() {
      while (await (await approvalsOf()).takeDecisions());
      return (await read()).status;
    },
    decided: () => approvalsOn(server).flatMap(({ spec }) => (spec.decision ? [spec] : [])),
  };
}

describe("a decision is recorded in the caller's name, and reaches the status", () => {
  test.each([
    [
      'a claim',
      claim,
      {},
      { phase: 'Approved', reason: 'CHG-1' },
      'build cluster dev, v1.34.3 on AWS, 1 master and 2 workers',
    ],
    [
      'an update claim that Slipway has not seen',
      updateClaim,
      { answer: 'Rejected' },
      { phase: 'Rejected' },
      'change cluster dev to 3 workers',
    ],
    ['a Cluster', cluster, {}, { state: 'Approved' }, 'add cluster one to the fleet'],
    [
      'the waiting stage of a rollout',
      rollout,
      {},
      { approvals: [{ revision: 3, stage: 'east' }] },
      'let revision 3 enter stage east',
    ],
    [
      'a stage that is rejected',
      rollout,
      { answer: 'Rejected' },
      { rejections: [{ by: CALLER, reason: 'CHG-1' }] },
      'let revision 3 enter stage east',
    ],
    [
      'a later stage of a FleetUpgrade',
      upgrade,
      { stage: 'west' },
      { approvals: [{ version: 'v1.34.3', stage: 'west' }] },
      'let stage west upgrade to v1.34.3',
    ],
  ])('for %s', async (_, object, options, status, summary) => {
    const hub = await hubWith(object);
    await hub.decide({ reason: 'CHG-1', ...options });
    expect(await hub.settledStatus()).toMatchObject(status);
    expect(hub.decided()).toMatchObject([
      {
        summary,
        decision: { by: CALLER, reason: 'CHG-1', at: expect.any(String), tookEffect: true },
      },
    ]);
    expect(JSON.stringify(hub.decided())).not.toContain('cGxhbnRlZA');
  });

  test.each([
    ['rollout', rollout, { revision: 2 }, { revision: 3 }],
    ['FleetUpgrade', upgrade, { version: 'v1.33.4' }, { version: 'v1.34.3' }],
  ])("and a %s keeps only its current change's approvals", async (_, object, earlier, current) => {
    const [west, east] = ['west', 'east'].map((stage) => ({ ...current, stage }));
    const hub = await hubWith(object, {
      status: { approvals: [{ ...earlier, stage: 'east' }, west] },
    });
    await hub.decide();
    expect((await hub.settledStatus()).approvals).toEqual([west, east]);
  });

  test('unless the object already has it', async () => {
    const hub = await hubWith(cluster, { status: { state: 'Offline' } });
    expect(await hub.decide()).toBeUndefined();
    expect(hub.decided()).toEqual([]);
  });
});

describe.each([
  ['rollout', rollout, { rollout: null }],
  ['FleetUpgrade', upgrade, { stages: null }],
])('when a stage and an edit of its gate both wait, in a %s', (_, object, spec) => {
  async function edited() {
    const hub = await hubWith(object);
    await hub.edit({ spec, status: { observedGeneration: 2 } });
    return hub;
  }

  test("the subject's name means the stage", async () => {
    const hub = await edited();
    expect((await hub.decide()).remarks).toEqual([
      expect.stringContaining('weaken or remove the gate of stage east, west: approval/'),
    ]);
    expect((await hub.settledStatus()).gates).toEqual({ stages });
  });

  test("the edit is accepted by its Approval's name, and only once", async () => {
    const hub = await edited();
    const { metadata } = approvalsOn(hub.server).find((each) => each.spec.topic === 'GateEdit');
    const target = { kind: approvals, key: metadata };
    await hub.decide({}, { target });
    expect((await hub.settledStatus()).gates.stages).toBeUndefined();
    await expect(hub.decide({ answer: 'Rejected' }, { target })).rejects.toThrow(
      `was approved by ${CALLER}`,
    );
  });
});

test.each([
  ['is at generation 1, not 2', claim, {}, { generation: 2 }],
  ['has no stages', claim, {}, { stage: 'east' }],
  ['cannot be taken back', claim, { status: { phase: 'Approved' } }, { answer: 'Rejected' }],
  [
    'is approved already, and has failed',
    claim,
    { status: { phase: 'Error', approvedGeneration: 1 } },
    {},
  ],
  ['had a cluster that was deleted', claim, { status: { phase: 'Cluster Deleted' } }, {}],
  [
    'must stay Approved',
    updateClaim,
    { status: { phase: 'Approved', appliedAt: 'then' } },
    { answer: 'Rejected' },
  ],
  ['at most 1000 characters', claim, {}, { reason: 'x'.repeat(1001) }],
  ['is at revision 3, not 2', rollout, {}, { revision: 2 }],
  ['Slipway has not seen that yet', rollout, { status: { observedGeneration: 0 } }, {}],
  ['shows what was decided', rollout, { status: { rollout: { phase: 'Complete' } } }, {}],
  [
    'in advance, give --stage east or west',
    rollout,
    { status: { rollout: { step: 'Soaking' } } },
    {},
  ],
  ['has no stage canary that requires approval', rollout, {}, { stage: 'canary' }],
  ['has no revisions', upgrade, {}, { revision: 1 }],
  ['is not waiting for an approval', upgrade, { status: { version: 'v1.33.4' } }, {}],
])('nothing is decided, and the message says "%s"', async (cause, object, changes, options) => {
  const hub = await hubWith(object, changes);
  await expect(hub.decide(options)).rejects.toThrow(cause);
  expect(hub.decided()).toEqual([]);
});

describe('when the object changes after the approver has seen it', () => {
  test.each([
    ['a new spec', claim, { spec: { workerNum: 50 } }],
    ['a new revision', rollout, { status: { rollout: { revision: 4 } } }],
  ])('%s is not approved', async (_, object, patch) => {
    const hub = await hubWith(object);
    await expect(hub.decide({}, { meanwhile: () => hub.edit(patch) })).rejects.toThrow(
      'has changed',
    );
    expect(hub.decided()).toEqual([]);
  });

  test('a new spec is not approved if Slipway has not seen it either', async () => {
    const hub = await hubWith(updateClaim);
    const meanwhile = () => hub.edit({ spec: { updatedWorkerNum: 50 } });
    await expect(hub.decide({}, { meanwhile })).rejects.toThrow('the decision has no effect');
    expect((await hub.settledStatus())?.phase).toBeUndefined();
  });

  test('the stage that was waiting is approved, and not the next one', async () => {
    const hub = await hubWith(upgrade);
    await hub.decide({}, { meanwhile: () => hub.edit({ status: { stage: 'west' } }) });
    expect((await hub.settledStatus()).approvals).toEqual([{ version: 'v1.34.3', stage: 'east' }]);
  });
});

describe('the approver is told', () => {
  test('that the claim is paused', async () => {
    const hub = await hubWith(claim, {
      metadata: { annotations: { [annotations.paused]: 'true' } },
    });
    expect((await hub.decide()).remarks).toEqual([expect.stringContaining('slipway resume')]);
  });

  test('why the cluster cannot be built', async () => {
    const { message } = awaitingApprovalReport({ warning: `${CANNOT_BUILD}no image` });
    const hub = await hubWith(claim, { status: { message } });
    expect((await hub.decide()).remarks).toEqual([`But ${CANNOT_BUILD}no image`]);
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

test.each([
  ['claim', claim, decisionOnClaim, { workerNum: 1 }],
  ['update claim', updateClaim, decisionOnUpdateClaim, { updatedWorkerNum: 1 }],
])(
  'the rejection of a %s is for the spec that was rejected, even before its workflow has seen it',
  async (_, object, decisionOn, spec) => {
    const hub = await hubWith(object, { status: { observedGeneration: 1 } });
    await hub.decide({ answer: 'Rejected' });
    await hub.edit({ spec });
    expect(decisionOn(await hub.read())).toBe('Undecided');
    await hub.decide({ answer: 'Rejected' });
    expect(decisionOn(await hub.read())).toBe('Rejected');
  },
);

test('"slipway approvals" lists what waits, and with --all the later stages and the decisions', async () => {
  const hub = await hubWith(rollout);
  const text = (options) => approvalsView(approvalsOn(hub.server), options).text;
  expect(text({})).toMatch(
    /^Waiting\n.*\n +team +distribution\/one +let revision 3 enter stage east .*$/,
  );
  await hub.decide({ reason: 'CHG-1' });
  expect(text({})).toBe('Nothing waits for an approver');
  expect(text({ all: true })).toMatch(
    new RegExp(
      `Will wait later[^]*stage west[^]*Decided[^]*stage east +Approved +${CALLER} .*CHG-1`,
    ),
  );
});
