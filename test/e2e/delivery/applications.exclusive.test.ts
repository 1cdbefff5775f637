import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';

import {
  configMaps,
  crds,
  deployments,
  namespaced,
  pods,
  services,
} from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import {
  createApplication,
  createDistribution,
  on,
  removeDeliveries,
  web,
} from '../../support/delivery/deliveries.ts';
import { configMap } from '../../support/delivery/distributions.ts';
import { projectPath } from '../../support/programs.ts';
import {
  fetchEvents,
  eventually,
  members,
  slipway,
  slipwayOk,
  untilGone,
  whileFrozen,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

afterAll(removeDeliveries);

const { 'member-1': one, 'member-2': two, 'member-3': three } = members;
const budgets = namespaced('policy/v1', 'PodDisruptionBudget');
const READY = { phase: 'Running', ...withCondition('Ready') };
const readyOn = (...names) => ({ ...READY, clusters: names });
const stalledWith = (reason, text) =>
  withCondition('Stalled', { reason, message: expect.stringContaining(text) });
const wanting = (cpu) => web('web:1', { resources: { requests: { cpu } } });
const within = (...names) => ({ placement: { clusters: on(...names) } });
const preferring = (name) => ({
  replicas: 'DivideByWeight',
  spread: 'One',
  weights: [{ clusters: on(name), weight: 2 }],
});
const service = { kind: 'service', template: 'ports: [{port: 80}]' };
const budget = { kind: 'podunavailablebudget', template: '{"maxUnavailable": 1}' };

describe.concurrent('an Application', () => {
  test('goes to one cluster, follows its workload, moves with its region and goes with its traits', async () => {
    const app = await createApplication({
      regions: ['west'],
      replicas: 2,
      traits: [service, budget],
    });
    const { status } = await app.until({
      ...readyOn('member-2'),
      type: 'deployments',
      applicationDetails: { availableReplicas: 2 },
    });
    expect(status.conditions.slice(3)).toMatchObject([
      {
        type: 'SuccessedScale',
        status: 'True',
        reason: 'DeploymentCreated',
        message: 'application synced successful',
      },
      {
        type: 'SuccessedUpdate',
        status: 'True',
        reason: 'ReasonTraitSynced',
        message: 'trait synced successful',
      },
    ]);
    const { selector } = (await two.get(services, app.key)).spec;
    const labelSelector = new URLSearchParams(selector).toString();
    const selected = await two.list(pods, { namespace: app.key.namespace, labelSelector });
    expect(selected).toHaveLength(2);
    await eventually(async () =>
      expect((await two.get(budgets, app.key)).status.currentHealthy).toBe(2),
    );

    await two.patch(
      pods,
      selected[0].metadata,
      { status: { conditions: [{ type: 'Ready', status: 'False' }] } },
      'status',
    );
    await app.until({
      ...withCondition('Ready', { status: 'False' }),
      applicationDetails: { availableReplicas: 1 },
    });

    await app.edit({ traits: [service] });
    await untilGone(two, budgets, app.key);
    await app.edit({ regions: ['east'], ...within('member-3') });
    await app.until(readyOn('member-3'));
    await app.untilReplicas(undefined, undefined, 2);
    expect(await app.run('status')).toMatch(/Running, Ready.*member-3 +2 replicas +Healthy/s);
    await app.remove();
    expect([
      await three.get(deployments, app.key),
      await three.get(services, app.key),
      await two.get(services, app.key),
    ]).toEqual([undefined, undefined, undefined]);
  });

  test('of the examples divides by weight, with its override, and scales down only among its candidates', async () => {
    const file = projectPath('examples/application.yaml');
    const [{ spec }] = parseDocuments(readFileSync(file, 'utf8'), file);
    const app = await createApplication({ ...spec, replicas: 5 }, { name: 'api' });
    await app.until({ ...READY, applicationDetails: { availableReplicas: 5 } });
    expect(await app.replicas()).toEqual([2, 1, 2]);
    expect(
      await app.onMembers((live) => live.spec.template.spec.containers[0].env?.[0].name),
    ).toEqual([undefined, 'TZ', undefined]);
    const { stdout } = await slipway('diff', '-f', file, '-n', app.key.namespace);
    expect(stdout.match(/^ {4}[-+].*/gm).map((line) => line.trim())).toEqual([
      '-  replicas: 2',
      '+  replicas: 3',
    ]);

    await app.edit({ replicas: 2, regions: ['east'] });
    await app.untilReplicas(1, undefined, 1);
    await app.edit({ replicas: 0 });
    await app.untilReplicas(0, undefined, 0);
  });

  test('says why each cluster was refused, and is placed when the cause is fixed', async () => {
    const app = await createApplication({
      regions: ['east'],
      replicas: 3,
      template: wanting('3'),
      ...within('member-1', 'member-2'),
    });
    const { status } = await app.until({
      phase: 'Scheduling',
      ...stalledWith('SchedulerFailed', 'No cluster fits: member-1 has room for 2 replicas'),
    });
    expect(status.placement.refusals.map(({ cluster, reason }) => `${cluster} ${reason}`)).toEqual([
      'member-1 NoRoom',
      'member-3 NotSelected',
      'member-2 WrongRegion',
    ]);
    await eventually(async () =>
      expect(await fetchEvents(app)).toContainEqual(
        expect.objectContaining({ type: 'Warning', reason: 'SchedulerFailed' }),
      ),
    );

    await app.edit({ placement: { clusters: null, replicas: 'DivideByCapacity' } });
    await app.until(readyOn('member-1', 'member-3'));
    expect(new Set(await app.replicas())).toEqual(new Set([1, 2, undefined]));
    await app.remove();
  });

  test('of a kind without replicas is left as it is, and an unknown trait is reported but holds nothing up', async () => {
    const { template } = web().spec;
    const jobTemplate = {
      spec: { template: { ...template, spec: { ...template.spec, restartPolicy: 'Never' } } },
    };
    const app = await createApplication({
      regions: ['west'],
      replicas: 3,
      template: {
        apiVersion: 'batch/v1',
        kind: 'CronJob',
        spec: { schedule: '0 0 1 1 *', jobTemplate },
      },
      traits: [{ kind: 'Service' }],
    });
    await app.until({
      phase: 'Running',
      type: 'cronjobs',
      ...stalledWith('UnknownTrait', 'unknown kind Service'),
    });
    expect(await two.get(namespaced('batch/v1', 'CronJob'), app.key)).toBeDefined();
    await app.edit({ traits: [{ kind: 'service', template: 'ports: 80' }] });
    await app.until(
      withCondition('SuccessedUpdate', {
        status: 'False',
        message: expect.stringContaining('spec.traits[0].template (service): ports'),
      }),
    );
    expect(await two.get(namespaced('batch/v1', 'CronJob'), app.key)).toBeDefined();
  });

  test('whose Job has succeeded does not run it again where it moves to', async () => {
    const template = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      spec: { template: { spec: { ...web().spec.template.spec, restartPolicy: 'Never' } } },
    };
    const app = await createApplication({ template, ...within('member-1') });
    await app.until(readyOn('member-1'));
    await app.edit(within('member-2'));
    await app.until({ ...readyOn('member-2'), copies: [{ clusters: ['member-2'] }] });
    for (const kind of [namespaced('batch/v1', 'Job'), namespaced('v1', 'Pod')]) {
      expect(await two.list(kind, { namespace: app.key.namespace })).toEqual([]);
    }
  });

  test('keeps its old replicas for as long as the new ones are not healthy', async () => {
    const app = await createApplication({
      ...within('member-1'),
      overrides: [{ clusters: on('member-2'), patch: { spec: web('web:broken').spec } }],
    });
    await app.until(readyOn('member-1'));
    await app.edit(within('member-2'));
    await app.until({
      clusters: ['member-2'],
      message: expect.stringMatching(
        /0 of 1 replicas available: .*ImagePullBackOff.*\. Replicas leave member-1 once/,
      ),
    });
    expect(await app.images()).toEqual(['web:1', 'web:broken', undefined]);
    await app.edit({ overrides: null });
    await app.untilReplicas(undefined, 1, undefined);
  });
});

test("where OpenKruise is installed, the budget is OpenKruise's", async () => {
  const kruise = namespaced('policy.kruise.io/v1alpha1', 'PodUnavailableBudget');
  const schema = {
    openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  const crd = await one.create(crds, {
    metadata: { name: `${kruise.plural}.policy.kruise.io` },
    spec: {
      group: 'policy.kruise.io',
      scope: 'Namespaced',
      names: { kind: kruise.kind, plural: kruise.plural },
      versions: [{ name: 'v1alpha1', served: true, storage: true, schema }],
    },
  });
  await eventually(async () => expect(await one.discover(kruise)).toBeDefined());
  const app = await createApplication({ traits: [budget], ...within('member-1') });
  await app.until(READY);
  expect((await one.get(kruise, app.key)).spec).toEqual({
    maxUnavailable: 1,
    targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: app.key.name },
  });
  expect(await one.get(budgets, app.key)).toBeUndefined();

  await one.delete(crds, crd.metadata);
  await eventually(async () =>
    expect(await one.discover(kruise, { afresh: true })).toBeUndefined(),
  );
  await app.run('retry');
  await eventually(async () => expect(await one.get(budgets, app.key)).toBeDefined());
});

test('an outage moves only what asked for it, blocks no rollout in silence, and loses nothing', async () => {
  await removeDeliveries();
  const east = { regions: ['east'] };
  const [divided, failingOver, deleted, skipping, passing] = await Promise.all([
    createApplication({ ...east, replicas: 2, placement: { replicas: 'DivideByWeight' } }),
    createApplication({
      ...east,
      placement: preferring('member-3'),
      failover: { afterSeconds: 10 },
    }),
    createApplication({ ...east, ...within('member-3'), deletionTimeoutSeconds: 1 }),
    createDistribution({
      resource: configMap({ v: '1' }),
      rollout: { stages: [{ name: 'canary', clusters: on('member-3') }] },
    }),
    createDistribution({
      resource: configMap({ v: '1' }),
      rollout: { stages: [{ name: 'east', clusters: east, maxConcurrent: 1 }] },
    }),
  ]);
  await Promise.all([
    divided.until(READY),
    failingOver.until(readyOn('member-3')),
    deleted.until(READY),
  ]);
  await Promise.all([skipping, passing].map((release) => release.until({ phase: 'Ready' })));
  const { uid } = (await three.get(deployments, divided.key)).metadata;
  const versionOn = async (member, { key }) => (await member.get(configMaps, key)).data.v;

  await whileFrozen('member-3', async () => {
    // Before it is known to be offline.
    for (const release of [skipping, passing]) {
      await release.edit({ resource: configMap({ v: '2' }) });
    }
    const { status } = await divided.until(
      withCondition('Ready', { status: 'False', reason: 'ClusterOffline' }),
    );
    expect(status.copies.find((group) => group.clusters.includes('member-3'))).toMatchObject({
      health: 'Unknown',
      message: expect.stringMatching(/last seen at 20\d\d-/),
    });

    await divided.edit({ replicas: 4 });
    await divided.until({
      placement: {
        shares: [
          { replicas: 3, clusters: ['member-1'] },
          { replicas: 1, clusters: ['member-3'] },
        ],
      },
    });
    await deleted.remove();
    expect(await fetchEvents(deleted)).toContainEqual(
      expect.objectContaining({
        reason: 'LeftBehind',
        message: expect.stringMatching(/member-3.*: Deployment/),
      }),
    );

    await passing.until({
      rollout: { revision: 2, phase: 'Complete' },
      conditions: { 'member-3': { status: 'Unknown' } },
    });
    await skipping.until({
      reason: 'Blocked',
      message: expect.stringMatching(/rollout skip .* from member-3: Cluster member-3 is offline/),
    });
    expect(await versionOn(one, skipping)).toBe('1');
    await skipping.run('rollout skip');
    await skipping.until({ rollout: { revision: 2, phase: 'Complete' } });
    await failingOver.until(readyOn('member-1'));
  });

  for (const release of [skipping, passing]) {
    await release.until({ phase: 'Ready' });
    expect(await versionOn(three, release)).toBe('2');
  }
  await divided.untilReplicas(2, undefined, 2);
  expect((await three.get(deployments, divided.key)).metadata.uid).toBe(uid);
  await failingOver.untilReplicas(1, undefined, undefined);
  await failingOver.run('rebalance');
  await failingOver.untilReplicas(undefined, undefined, 1);
  expect(await slipwayOk('status', '-n', divided.key.namespace)).toMatch(
    /APPLICATION.*\n.* Running +2 /,
  );
  await three.delete(deployments, deleted.key);
});
