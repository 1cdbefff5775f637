// Holds each platform to the promises of `activities/providers/contract.ts`.
import { randomBytes } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import { parseMilli } from '../../../src/kube/quantity.ts';
import { newTeam, PLATFORMS } from '../../support/clusters/teams.ts';
import { draftCluster, MASTER, WORKER } from '../../support/providers/draft-cluster.ts';
import { firstTime, platformFixtures } from '../../support/providers/fixtures.ts';
import { hasVcenter, NO_VCENTER } from '../../support/providers/vsphere.ts';
import { eventually } from '../../support/sandbox/sandbox.ts';

const sizeOf = (listResources) =>
  Array.isArray(listResources) ? listResources.length : listResources;
const idsOf = (instances) =>
  instances.map(({ providerID }) => providerID).toSorted((a, b) => a.localeCompare(b));

test('every registered platform has fixtures and a team, and so is held to the contract', () => {
  const registered = Object.keys(platforms).toSorted();
  expect(Object.keys(platformFixtures).toSorted()).toEqual(registered);
  expect(Object.keys(PLATFORMS).toSorted()).toEqual(registered);
});

describe.each(Object.keys(platformFixtures))('%s', (provider) => {
  const platform = platformFixtures[provider];
  let team, empty;
  /** The number of resources with one cluster, which the first test measures. */
  let oneCluster;

  const listResources = () => platform.listResources(team);
  /** Harvester's own controllers make and remove a few things a moment later. */
  const expectCensus = (size) =>
    eventually(async () => expect(sizeOf(await listResources())).toEqual(size));
  async function newDraft(options) {
    await platform.prepare?.(team);
    return draftCluster(team, {}, options);
  }
  const findMachines = (draft) => draft.step((each) => each.findMachines());

  beforeEach(async ({ skip }) => {
    skip(provider === 'vSphere' && !hasVcenter, NO_VCENTER);
    team = await newTeam({}, provider);
    empty = await listResources();
  });
  afterEach(async () => {
    if (!team) return;
    await expectCensus(sizeOf(empty));
    await team.cleanUp();
  });

  test('creating or deleting twice has the effect of once, and foreign resources are never touched', async () => {
    const draft = await newDraft();
    const instances = await draft.build();
    await eventually(async () => {
      for (const machine of instances) {
        expect(await draft.step((each) => each.checkMachine(machine))).toBeUndefined();
      }
    });
    const [built, { endpoint }] = [await listResources(), draft.cluster.status];
    oneCluster = sizeOf(built);
    expect(built).not.toEqual(empty);
    expect(new Set(idsOf(instances)).size).toBe(2);

    expect(idsOf(await draft.build())).toEqual(idsOf(instances));
    expect([await listResources(), draft.cluster.status.endpoint]).toEqual([built, endpoint]);

    const removeLookalikes = await platform.createLookalikes(team, draft.cluster);
    expect(idsOf(await findMachines(draft))).toEqual(idsOf(instances));
    await draft.tearDown();
    for (const machine of instances) {
      await draft.once((each) => each.eraseBootData(machine));
      await draft.once((each) => each.removeMachine(machine));
    }
    await draft.tearDown();
    await removeLookalikes();
  });

  test('checking a launch makes nothing, and a machine that has a zone is made there', async () => {
    const draft = await newDraft();
    await draft.prepare();
    const before = await listResources();
    const image = await draft.step((each) => each.findImage({ role: 'worker' }));
    const { zone } = platform;
    const machines = [0, 3].map((ordinal) => ({
      name: `dev-worker-${ordinal}`,
      role: 'worker',
      zone,
    }));
    await draft.once((each) => each.checkLaunch(machines[0], image));
    expect(await listResources()).toEqual(before);

    for (const machine of machines) {
      await draft.launch(machine);
      await draft.step((each) =>
        each.sendBootData(machine, '#cloud-config\nfinal_message: done\n'),
      );
    }
    await eventually(async () =>
      expect((await findMachines(draft)).map((found) => found.zone)).toEqual([zone, zone]),
    );
    await draft.tearDown();
  });

  test("a pool's machine is what describeNodes said, and goes without a trace after its pool has", async () => {
    const { zone } = platform;
    const pool = {
      name: 'big',
      replicas: 1,
      zones: [zone],
      ...(await platform.largeMachines(team)),
    };
    const draft = await draftCluster(team, { workerPools: [pool] });
    await draft.prepare();
    const before = await listResources();
    const machine = { name: 'dev-big-worker-1', role: 'worker', pool: 'big', zone };
    const template = await draft.once((each) => each.describeNodes(machine));
    expect(template).toMatchObject({
      cpus: 4,
      architecture: 'amd64',
      labels: { 'kubernetes.io/arch': 'amd64', 'kubernetes.io/os': 'linux' },
      zones: [{ name: zone, labels: { 'topology.kubernetes.io/zone': zone } }],
    });
    expect([template.memory, template.disk].map(parseMilli)).toEqual(
      ['16Gi', '30Gi'].map(parseMilli),
    );
    expect((await draft.once((each) => each.describeNodes(WORKER))).cpus).toBe(2);

    await draft.once((each) => each.checkLaunch(machine, draft.cluster.status.image));
    expect(await platform.measure(team, await draft.launch(machine))).toEqual([4, 16_384]);
    expect(await findMachines(draft), 'before it has started').toMatchObject([
      { name: machine.name, zone },
    ]);
    await draft.step((each) => each.sendBootData(machine, '#cloud-config\n{}\n'));

    delete draft.cluster.spec.workerPools;
    delete draft.cluster.spec.harvester?.pools;
    await draft.once(async (each) => each.fetchConsoleOutput?.(machine));
    await draft.once((each) => each.eraseBootData(machine));
    await draft.step((each) => each.removeMachine(machine));
    await expectCensus(sizeOf(before));
    await draft.tearDown();
  });

  test('a pool in a zone that does not exist is refused before anything is made', async () => {
    const workerPools = [{ name: 'lost', replicas: 1, zones: [`${platform.zone}x`] }];
    await expect(
      draftCluster(team, { workerPools }).then((draft) => draft.prepare()),
    ).rejects.toMatchObject({
      reason: 'ZoneNotFound',
      message: expect.stringContaining('the zones of pool lost'),
    });
  });

  test('a crash between any change and its answer doubles nothing and leaks nothing', async () => {
    const isFirst = firstTime();
    const lost = [];
    team.gate.on('*', async (forward, _input, action) => {
      const answer = await forward();
      if (!platform.isWrite(action) || !isFirst(action)) return answer;
      lost.push(action);
      return undefined;
    });
    const draft = await newDraft();
    await draft.build();
    await expectCensus(oneCluster);
    const whileBuilding = lost.length;
    await draft.tearDown();
    expect(whileBuilding).toBeGreaterThanOrEqual(3);
    expect(lost.length).toBeGreaterThan(whileBuilding);
  });

  test('a machine whose create was never answered, and never tried again, goes with its cluster', async () => {
    const draft = await newDraft();
    await draft.prepare();
    const before = await listResources();
    team.gate.on('*', async (forward, _input, action) => {
      const answer = await forward();
      return platform.isWrite(action) ? undefined : answer;
    });
    await expect(
      draft.once((each) => each.ensureMachine(WORKER, draft.cluster.status.image)),
    ).rejects.toThrow();
    team.gate.reset();
    expect(await listResources()).not.toEqual(before);
    await draft.tearDown();
  });

  test('clusters with the same name in two namespaces share nothing', async () => {
    const [ours, theirs] = [await newDraft(), await newDraft({ namespace: `${team.namespace}-b` })];
    for (const draft of [ours, theirs]) await draft.prepare();
    const [mine, yours] = [await ours.launch(MASTER), await theirs.launch(MASTER)];
    expect(mine.providerID).not.toBe(yours.providerID);
    const { endpoint } = theirs.cluster.status;
    expect(ours.cluster.status.endpoint).not.toBe(endpoint);

    await ours.tearDown();
    const callsBefore = team.gate.calls.length;
    expect(idsOf(await findMachines(theirs))).toEqual([yours.providerID]);
    expect(await theirs.step((each) => each.ensureEndpoint())).toBe(endpoint);
    expect(
      team.gate
        .actions()
        .slice(callsBefore)
        .filter((action) => /^(Create(Load|Target)|POST|Clone)/.test(action)),
    ).toEqual([]);
    await theirs.tearDown();
  });

  test('a cluster is built and torn down despite the throttling and delays of the real service', async () => {
    const seen = new Set();
    platform.imitateRealService(team, seen);
    const draft = await newDraft();
    await draft.build(`#cloud-config\nfinal_message: ${randomBytes(20_000).toString('hex')}\n`);
    await expectCensus(oneCluster);
    await draft.tearDown();
    expect(seen).toEqual(new Set(platform.realBehaviours));
  });
});
