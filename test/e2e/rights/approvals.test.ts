// Who may decide what, under the real roles, and the gates that a team cannot take away.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { applications } from '../../../src/api/application.ts';
import { approvals } from '../../../src/api/approval.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { fleetUpgrades } from '../../../src/api/fleet-upgrade.ts';
import { configMaps, secrets } from '../../../src/kube/builtin.ts';
import { createDistribution, on, removeDeliveries } from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import {
  eventually,
  hub,
  keyOf,
  members,
  newNamespace,
  slipway,
  slipwayOk,
  unique,
  untilGone,
  untilStatus,
  userWithRole,
} from '../../support/sandbox/sandbox.ts';

const GATED = {
  stages: [
    { name: 'canary', clusters: on('member-1') },
    { name: 'prod', requireApproval: true },
  ],
};
const SECRET = { apiVersion: 'v1', kind: 'Secret', stringData: { password: 'planted-marker' } };
const refused = (text = '') => ({ code: 403, message: expect.stringContaining(text) });

let namespace, requester, approver, releaseApprover;

beforeAll(async () => {
  namespace = await newNamespace();
  [requester, approver, releaseApprover] = await Promise.all(
    ['requester', 'approver', 'release-approver'].map((role) =>
      userIn(`slipway-${role}`, namespace),
    ),
  );
});

afterAll(removeDeliveries);

async function userIn(role, within) {
  const user = await userWithRole(role, within);
  const { status } = await user.client.send({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: {},
  });
  return { ...user, name: status.userInfo.username };
}

const fetchApprovals = async ({ metadata }, state) =>
  (
    await hub.list(approvals, {
      namespace: metadata.namespace ?? 'slipway-system',
      labelSelector: `slipway.dev/state=${state}`,
    })
  ).filter(({ spec }) => spec.subject.uid === metadata.uid);

const untilApproval = (subject, state, topic) =>
  eventually(async () => {
    const found = (await fetchApprovals(subject, state)).find(
      ({ spec }) => !topic || spec.topic === topic,
    );
    expect(found).toBeDefined();
    return found;
  });

const decideAs = ({ client, name }, { metadata }, more) =>
  client.patch(approvals, metadata, {
    spec: { decision: { answer: 'Approved', by: name, ...more } },
  });

async function waitingRelease(resource = configMap({ v: '1' })) {
  const release = await createDistribution(
    { resource, targets: to('member-1', 'member-2'), rollout: GATED },
    { namespace },
  );
  await release.until({ reason: 'AwaitingApproval' });
  const [approval] = await fetchApprovals(release, 'Waiting');
  return {
    ...release,
    approval,
    inProd: async () => (await members['member-2'].get(configMaps, release.key))?.data.v,
  };
}

/** No account has an image of this version, so an approval builds nothing. */
async function waitingClaim() {
  const name = unique('dev');
  const claim = await requester.client.create(clusterClaims, {
    metadata: { namespace, name },
    spec: {
      clusterName: name,
      version: 'v1.30.1',
      provider: 'AWS',
      masterNum: 1,
      workerNum: 1,
      providerAwsSpec: { workerType: 'm5.large' },
    },
  });
  await untilStatus(clusterClaims, claim, { phase: 'Awaiting' });
  return { ...claim, approval: (await fetchApprovals(claim, 'Waiting'))[0] };
}

describe('while a release and a claim wait', () => {
  let release, claim;

  beforeAll(async () => {
    [release, claim] = await Promise.all([
      waitingRelease(listOf(configMap({ v: 'visible' }), SECRET)),
      waitingClaim(),
    ]);
  });

  test('a release approver sees the change, but cannot read a Secret or the object that holds it', async () => {
    const { client } = releaseApprover;
    const seen = JSON.stringify(await client.list(approvals, { namespace }));
    expect(seen).toContain('v: visible');
    expect(seen).not.toMatch(/planted-marker|cGxhbnRlZC1tYXJrZXI/);
    for (const kind of [distributions, applications, secrets]) {
      await expect(client.list(kind, { namespace })).rejects.toMatchObject(refused());
      await expect(client.get(kind, release.key)).rejects.toMatchObject(refused());
      await expect(client.patch(kind, release.key, {})).rejects.toMatchObject(refused());
      await expect(client.patch(kind, release.key, {}, 'status')).rejects.toMatchObject(refused());
    }
  });

  test('a requester cannot decide on, make or delete an Approval', async () => {
    const { metadata, spec } = release.approval;
    const { client } = requester;
    await expect(decideAs(requester, release.approval)).rejects.toMatchObject(refused());
    await expect(
      client.create(approvals, { metadata: { namespace, name: 'own' }, spec }),
    ).rejects.toMatchObject(refused());
    await expect(client.delete(approvals, metadata)).rejects.toMatchObject(refused());
    expect(
      (await release.attempt('approve', '--kubeconfig', requester.kubeconfig)).stderr,
    ).toContain('takes the role slipway-release-approver');
  });

  test('an approver cannot decide on another kind of subject', async () => {
    await expect(decideAs(releaseApprover, claim.approval)).rejects.toMatchObject(
      refused('may not decide on a ClusterClaim'),
    );
    await expect(decideAs(approver, release.approval)).rejects.toMatchObject(
      refused('may not decide on a Distribution'),
    );
    const {
      metadata: { labels },
      spec,
    } = release.approval;
    for (const topic of ['Stage', 'Request']) {
      const forged = { ...spec, topic, decision: { answer: 'Approved', by: approver.name } };
      await expect(
        approver.client.create(approvals, {
          metadata: { namespace, name: 'forged', labels },
          spec: forged,
        }),
      ).rejects.toMatchObject(refused('denied request'));
    }
  });

  test("nobody can decide in another's name, not even an administrator", async () => {
    for (const client of [releaseApprover.client, hub]) {
      await expect(
        decideAs({ client, name: 'someone-else' }, release.approval),
      ).rejects.toMatchObject(refused('must be your own user name'));
    }
  });

  test.each([
    ['what it shows', { spec: { diff: 'nothing' } }],
    ['its clusters', { spec: { clusters: ['member-3'] } }],
    ['its state', { metadata: { labels: { 'slipway.dev/state': 'Closed' } } }],
    [
      'its owner',
      {
        metadata: {
          ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'gone', uid: 'gone' }],
        },
      },
    ],
  ])('an approver cannot rewrite an Approval: %s', async (_, patch) => {
    await expect(
      releaseApprover.client.patch(approvals, release.approval.metadata, patch),
    ).rejects.toMatchObject(refused('only spec.decision'));
  });

  test('the commands show what waits and what it asks for, and a dry run decides nothing', async () => {
    expect(
      await slipwayOk('approvals', '-n', namespace, '--kubeconfig', requester.kubeconfig),
    ).toContain(`distribution/${release.key.name}`);
    expect(await slipwayOk('status', `claim/${claim.metadata.name}`, '-n', namespace)).toContain(
      'workerType: m5.large',
    );
    expect(
      await release.run('approve', '--dry-run', '--kubeconfig', releaseApprover.kubeconfig),
    ).toMatch(
      new RegExp(
        `Clusters: member-2[^]*v: visible[^]*approve approval/${release.approval.metadata.name}`,
      ),
    );
    expect((await hub.get(approvals, release.approval.metadata)).spec.decision).toBeUndefined();
  });
});

test.concurrent(
  'a decision records who, when and why, cannot be changed or deleted, and outlives its subject',
  async () => {
    const release = await waitingRelease();
    await expect(
      decideAs(releaseApprover, release.approval, { recordedAt: '2020-01-01T00:00:00Z' }),
    ).rejects.toMatchObject(refused('only Slipway writes'));
    await release.run('approve', '--reason', 'CHG-7', '--kubeconfig', releaseApprover.kubeconfig);
    await release.until({ phase: 'Ready' });
    await release.remove();

    const { metadata, spec } = await untilApproval(release, 'Closed');
    expect(spec.decision).toEqual({
      answer: 'Approved',
      by: releaseApprover.name,
      reason: 'CHG-7',
      at: expect.any(String),
      recordedAt: expect.any(String),
      tookEffect: true,
    });
    for (const decision of [{ reason: 'other' }, null]) {
      await expect(
        releaseApprover.client.patch(approvals, metadata, { spec: { decision } }),
      ).rejects.toMatchObject(refused('cannot be changed'));
    }
    for (const { client } of [releaseApprover, approver]) {
      await expect(client.delete(approvals, metadata)).rejects.toMatchObject(refused());
    }
  },
);

test.concurrent(
  "a claim's decisions are recorded by name, or as unknown if its status is patched",
  async () => {
    const claim = await waitingClaim();
    await decideAs(approver, claim.approval, { answer: 'Rejected', reason: 'too old' });
    await untilStatus(clusterClaims, claim, {
      message: expect.stringContaining('Rejected: too old'),
    });
    await approver.client.patch(
      clusterClaims,
      keyOf(claim),
      { status: { phase: 'Approved' } },
      'status',
    );
    await untilStatus(clusterClaims, claim, { phase: 'Error' });
    const decisions = (await fetchApprovals(claim, 'Closed')).map(
      ({ spec: { decision } }) => `${decision.answer} ${decision.by}`,
    );
    expect(decisions.sort()).toEqual(['Approved (unknown)', `Rejected ${approver.name}`]);
  },
);

test.concurrent.each([
  ['dropping the rollout', null],
  [
    'moving its clusters to an earlier stage',
    { stages: [{ name: 'canary', clusters: on('member-1', 'member-2') }, GATED.stages[1]] },
  ],
])('a requester cannot get past a gate by %s', async (_, rollout) => {
  const release = await waitingRelease();
  await requester.client.patch(distributions, release.key, {
    spec: { rollout, resource: configMap({ v: '2' }) },
  });
  await release.until({
    reason: 'AwaitingApproval',
    rollout: { revision: 2, stage: 'prod' },
    message: expect.stringContaining('An edit weakens a gate'),
  });
  expect(await release.inProd()).toBeUndefined();

  const edit = await untilApproval(release, 'Waiting', 'GateEdit');
  await decideAs(releaseApprover, edit);
  await eventually(async () => expect(await release.inProd()).toBe('2'));
  if (rollout) return;
  await release.until({ phase: 'Ready' });
  expect(await fetchApprovals(release, 'Waiting')).toEqual([]);
});

test('an approver of one namespace cannot decide on a Cluster or a FleetUpgrade', async () => {
  const users = await Promise.all(
    ['approver', 'release-approver'].map((role) => userIn(`slipway-${role}`, 'slipway-system')),
  );
  const name = unique('pending');
  const cluster = await hub.create(clusters, { metadata: { name } });
  const upgrade = await hub.create(fleetUpgrades, {
    metadata: { name },
    spec: { version: 'v1.34.3', clusters: on(name), stages: [GATED.stages[1]] },
  });
  try {
    await untilStatus(fleetUpgrades, upgrade, { gates: { stages: [{ name: 'prod' }] } });
    await hub.patch(fleetUpgrades, { name }, { spec: { stages: null } });
    for (const subject of [cluster, upgrade]) {
      const approval = await untilApproval(subject, 'Waiting');
      for (const user of users) {
        await expect(decideAs(user, approval)).rejects.toMatchObject(refused('may not decide'));
      }
    }
    expect((await slipway('approve', `fleetupgrade/${name}`)).stdout).toContain(
      'approved: weaken or remove the gate of stage prod',
    );
    await eventually(async () =>
      expect((await hub.get(fleetUpgrades, { name })).status.gates).toBeUndefined(),
    );
  } finally {
    await hub.delete(fleetUpgrades, { name });
    await hub.delete(clusters, { name });
  }
  await untilGone(hub, clusters, { name });
  expect(await fetchApprovals(cluster, 'Waiting')).toEqual([]);
});
