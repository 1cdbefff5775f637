import { describe, expect, test } from 'vitest';
import {
  failAlways,
  stallWith,
  startLifecycle,
  temporal,
  untilCancelled,
} from '../../support/workflows/harness.ts';

const SUBJECT = { kind: 'ProvisionedCluster', namespace: 'team', name: 'dev' };
const COMPLETED = { status: 'Completed' };
const IDLE = { type: 'idle', differsFromSpec: false, isGoalBlocked: false };
const DIFFERS = { ...IDLE, differsFromSpec: true };
const DEGRADED = { reason: 'Degraded', message: 'dev-worker-0 is not Ready' };
const STALL = { state: 'Stalled', reason: 'DrainBlocked', message: 'a budget blocks the drain' };

const HANDOVER = ['describeCluster', 'publishKubeconfig', 'register'];
const REFRESH = [
  'ensureNetwork',
  'ensureEndpoint',
  'recordMachines',
  'ensureCredentials',
  'compareWithBackup',
  'installAddons',
];
const CREATION = ['launchMachine', 'sendBootData', 'awaitNode'];
const RETIREMENT = [
  'drainMachine',
  'leaveBalancer',
  'leaveEtcd',
  'removeRetiredMachine',
  'deleteMachineNode',
];
const WITHOUT_RESULT = [
  ...HANDOVER,
  ...REFRESH,
  ...CREATION,
  ...RETIREMENT,
  ...`findRefusal checkAddons chooseImage awaitReadyNodes grantAccess removeMachine prepareToJoin verifyMachine checkUpgradeReadiness takeSnapshot
    upgradeAddons backOffPools deleteExpiredCluster removeAutoscaler unregister removeServiceBalancers removeEndpoint removeNetwork
    recordKeptVolumes eraseHubCredentials eraseAllCredentials`.split(/\s+/),
];

const machine = (name, phase = 'Planned') => ({
  name: `dev-${name}`,
  role: name.split('-')[0],
  phase,
});
const change = (type, name) => ({
  type,
  machines: [`dev-${name}`],
  reason: 'Scaling',
  message: `${type} ${name}`,
});

/** A fake planner that gives these steps in turn, and then has nothing more to do. */
const plans =
  (...steps) =>
  () =>
    steps.shift() ?? IDLE;

/** Starts the workflow of a built and healthy cluster, unless `activities` say otherwise. */
const start = (activities, { inputs, ...options } = {}) =>
  startLifecycle(SUBJECT, {
    ...options,
    inputs: { networkName: 'network', ...inputs },
    activities: {
      ...Object.fromEntries(WITHOUT_RESULT.map((name) => [name, () => {}])),
      checkIfBuilt: () => true,
      findDueWork: () => ({}),
      recordMachines: () => [],
      planNextStep: () => IDLE,
      checkChange: () => ({
        stages: [{ version: 'v1.34.3', includesWorkers: true }],
        isUpgrade: false,
      }),
      ...activities,
    },
  });

const machinesIn = (run, activity) => run.callsTo(activity).map(({ args }) => args[1]);
const stepsAfter = (run, activity) => run.steps.slice(run.steps.indexOf(activity) + 1);

describe('the build', () => {
  const build = (machines, activities, options) =>
    start({ checkIfBuilt: () => false, recordMachines: () => machines, ...activities }, options);

  test('creates the network, then each master in turn, then the workers, and hands the cluster over', async () => {
    const run = await build(['master-0', 'master-1', 'worker-0'].map((name) => machine(name)));
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.steps).toEqual([
      'findRefusal',
      'checkIfBuilt',
      'checkAddons',
      'chooseImage',
      'ensureNetwork',
      'ensureEndpoint',
      'ensureCredentials',
      'recordMachines',
      ...CREATION,
      ...CREATION,
      ...CREATION,
      'installAddons',
      'awaitReadyNodes',
      'grantAccess',
      ...HANDOVER,
      'planNextStep',
    ]);
    expect(machinesIn(run, 'launchMachine')).toEqual([
      'dev-master-0',
      'dev-master-1',
      'dev-worker-0',
    ]);
    expect(run.lastReport).toMatchObject({ state: 'Ready', reason: 'Provisioned' });
  });

  test('destroys a machine that failed earlier, and does not create one that has joined', async () => {
    const run = await build([
      machine('master-0', 'Joined'),
      machine('worker-0', 'Failed'),
      machine('worker-1'),
    ]);
    await run.untilEnded();
    expect(machinesIn(run, 'removeMachine')).toEqual(['dev-worker-0']);
    expect(machinesIn(run, 'launchMachine')).toEqual(['dev-worker-1']);
  });

  test('runs the same steps in other words on a platform that has no name for its network', async () => {
    const run = await build([], {}, { inputs: { networkName: undefined } });
    await run.untilEnded();
    expect(run.steps).toContain('ensureNetwork');
    expect(run.summaries.join()).not.toMatch(/network|balancer/);
    expect(run.summaries).toContain('Reserve the virtual address');
  });

  test('lets the other workers finish when one fails, and then stalls without a handover', async () => {
    const run = await build([machine('worker-0'), machine('worker-1')], {
      launchMachine: (_precondition, name) =>
        name === 'dev-worker-0' && stallWith('MachineFailed')(),
    });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'MachineFailed' });
    expect(run.callsTo('awaitNode')).toMatchObject([
      { args: [{}, 'dev-worker-1'], outcome: 'done' },
    ]);
    expect(run.steps).not.toContain('publishKubeconfig');
  });

  test("starts a machine's workflow again if someone terminates it", async () => {
    const run = await build([machine('worker-0')], { launchMachine: untilCancelled });
    const { workflowId } = await run.untilCalled('launchMachine');
    run.activities.launchMachine = () => {};
    await temporal.workflow.getHandle(workflowId).terminate();
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(machinesIn(run, 'awaitNode')).toEqual(['dev-worker-0']);
  });
});

describe('a built cluster', () => {
  test.for([
    ['only a health check is due', {}, ['ensureCredentials', 'publishKubeconfig', 'planNextStep']],
    [
      'its spec or account may have changed',
      { needsRefresh: true },
      [...REFRESH, ...HANDOVER, 'planNextStep'],
    ],
  ])('takes only the steps that it needs when %s', async ([, due, steps]) => {
    const run = await start({ findDueWork: () => due });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(stepsAfter(run, 'findDueWork')).toEqual(steps);
  });

  test('is NotReady while the planner reports a blocker', async () => {
    const run = await start({ planNextStep: plans({ ...IDLE, blocker: DEGRADED }) });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.lastReport).toEqual({ state: 'NotReady', ...DEGRADED });
  });

  test('is still repaired while a change is stalled, but the change is not tried again', async () => {
    const run = await start({
      findDueWork: () => ({ earlierStall: STALL }),
      planNextStep: plans(change('retire', 'worker-0'), DIFFERS),
    });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: STALL.reason });
    expect(machinesIn(run, 'removeRetiredMachine')).toEqual(['dev-worker-0']);
    expect(run.steps).not.toContain('checkChange');
  });

  test('is left alone while it is stalled after a restore', async () => {
    const run = await start({
      findDueWork: () => ({ isRestored: true, needsRefresh: true, earlierStall: STALL }),
    });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: STALL.reason });
    expect(stepsAfter(run, 'findDueWork')).toEqual([]);
  });

  test('is deleted and torn down when its lifetime is over', async () => {
    const run = await start({
      findDueWork: () => ({ isExpired: true }),
      deleteExpiredCluster() {
        run.object.deleting = true;
      },
    });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(stepsAfter(run, 'findDueWork').slice(0, 5)).toEqual([
      'recordMachines',
      'deleteExpiredCluster',
      'findRefusal',
      'removeAutoscaler',
      'unregister',
    ]);
    expect(run.reasons[0]).toBe('Expired');
    expect(run.released).toBeDefined();
  });
});

describe('a change of the spec', () => {
  const upgradeThrough =
    (...path) =>
    () => ({
      stages: path.map((version) => ({ version, includesWorkers: true })),
      isUpgrade: true,
    });

  test('an upgrade takes a snapshot, then the masters, the add-ons and the workers, for each version in turn', async () => {
    const path = ['v1.33.4', 'v1.34.3'];
    const run = await start({ planNextStep: plans(DIFFERS), checkChange: upgradeThrough(...path) });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    const perVersion = [
      'checkUpgradeReadiness',
      'takeSnapshot',
      'planNextStep',
      'upgradeAddons',
      'planNextStep',
    ];
    expect(stepsAfter(run, 'checkChange')).toEqual([...perVersion, ...perVersion, ...HANDOVER]);
    const goals = run
      .callsTo('planNextStep')
      .slice(1)
      .map(({ args }) => args[1]);
    expect(goals).toEqual(
      path.flatMap((version) => ['master', 'worker'].map((role) => ({ role, version }))),
    );
  });

  test.for([
    { role: 'masters', steps: [DIFFERS, change('add', 'master-1')] },
    { role: 'workers', steps: [DIFFERS, IDLE, change('add', 'worker-1')] },
  ])(
    'an upgrade whose history grows too long among the $role finishes the machine, and goes on in a new run',
    async ({ steps }) => {
      const joined = Promise.withResolvers();
      const run = await start({
        planNextStep: plans(...steps, DIFFERS),
        checkChange: upgradeThrough('v1.34.3'),
        awaitNode: () => joined.promise,
      });
      await run.untilCalled('awaitNode');
      const { runId } = await run.handle.describe();
      await run.fillHistory();
      joined.resolve();
      expect(await run.untilEnded()).toEqual(COMPLETED);
      const first = await temporal.workflow.getHandle(run.workflowId, runId).describe();
      expect(first.status.name).toBe('CONTINUED_AS_NEW');
      expect(stepsAfter(run, 'awaitNode').slice(0, 2)).toEqual(['verifyMachine', 'findRefusal']);
      expect(run.callsTo('checkChange')).toHaveLength(2);
      expect(run.reports.filter(({ state }) => state !== 'Progressing')).toEqual([run.lastReport]);
    },
  );

  test('a new master is verified, and an old one leaves the balancer and then etcd before it is destroyed', async () => {
    const run = await start({
      planNextStep: plans(DIFFERS, change('add', 'master-1'), change('retire', 'master-0')),
    });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(stepsAfter(run, 'checkChange').filter((name) => name !== 'planNextStep')).toEqual([
      'prepareToJoin',
      ...CREATION,
      'verifyMachine',
      ...RETIREMENT,
      ...HANDOVER,
    ]);
  });

  test.for([
    { reason: 'Degraded', lastSteps: HANDOVER },
    { reason: 'Unreachable', lastSteps: [] },
  ])(
    'an upgrade stops before the add-ons while the masters are $reason',
    async ({ reason, lastSteps }) => {
      const run = await start({
        planNextStep: plans(DIFFERS, {
          ...DIFFERS,
          isGoalBlocked: true,
          blocker: { ...DEGRADED, reason },
        }),
        checkChange: upgradeThrough('v1.34.3'),
      });
      expect(await run.untilEnded()).toEqual(COMPLETED);
      expect(stepsAfter(run, 'takeSnapshot')).toEqual(['planNextStep', ...lastSteps]);
      expect(run.lastReport).toMatchObject({ state: 'NotReady', reason });
    },
  );

  test.for([
    ['works', () => {}, ['dev-worker-1']],
    ['fails too', failAlways(), []],
  ])(
    'a machine that does not join stalls the change with its own reason, if its removal %s',
    async ([, drainMachine, destroyed]) => {
      const run = await start({
        planNextStep: plans(DIFFERS, change('add', 'worker-1')),
        awaitNode: stallWith('MachineFailed'),
        giveUpOnMachines: (_precondition, names) => names,
        drainMachine,
      });
      expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'MachineFailed' });
      expect(run.reasons).toContain('BackingOut');
      expect(machinesIn(run, 'removeRetiredMachine')).toEqual(destroyed);
    },
  );

  test('workers sit out a version that only the masters take', async () => {
    const stages = [
      { version: 'v1.33.4', includesWorkers: false },
      { version: 'v1.34.3', includesWorkers: true },
    ];
    const run = await start({
      planNextStep: plans(DIFFERS),
      checkChange: () => ({ stages, isUpgrade: true }),
    });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(
      run
        .callsTo('planNextStep')
        .slice(1)
        .map(({ args }) => args[1]),
    ).toEqual([
      { role: 'master', version: 'v1.33.4' },
      { role: 'master', version: 'v1.34.3' },
      { role: 'worker', version: 'v1.34.3' },
    ]);
    expect(run.callsTo('upgradeAddons')).toHaveLength(2);
  });

  test('a spot or autoscaled pool that gets no machine waits, and does not stall the cluster', async () => {
    const blocker = { reason: 'PoolCannotGrow', message: 'there is no capacity' };
    const run = await start({
      planNextStep: plans(change('add', 'gpu-worker-1'), { ...IDLE, blocker }),
      launchMachine: stallWith('MachineFailed'),
      giveUpOnMachines: (_precondition, names) => names,
      backOffPools: () => true,
    });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(machinesIn(run, 'removeRetiredMachine')).toEqual(['dev-gpu-worker-1']);
    expect(run.lastReport).toEqual({ state: 'NotReady', ...blocker });
  });

  test('a machine that cannot be drained stays', async () => {
    const run = await start({
      planNextStep: plans(DIFFERS, change('retire', 'worker-0')),
      drainMachine: stallWith('DrainBlocked'),
      giveUpOnMachines: () => [],
    });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'DrainBlocked' });
    expect(stepsAfter(run, 'drainMachine')).toEqual(['giveUpOnMachines']);
  });

  test('another edit cancels the step that is running, and gives up on no machine', async () => {
    const run = await start({
      planNextStep: plans(DIFFERS, change('add', 'worker-1')),
      awaitNode: untilCancelled,
    });
    await run.untilCalled('awaitNode');
    await run.update({ generation: 2 });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(stepsAfter(run, 'awaitNode')[0]).toBe('findRefusal');
  });
});

describe('a restore from a snapshot', () => {
  const QUORUM_LOST = { reason: 'QuorumLost', message: 'run "slipway restore"' };
  const RESTORE =
    `planRestore removeMachine ensureEndpoint launchMachine sendSnapshot awaitNode adoptRestoredMaster
    discardUnknownWorkers removeMachine deleteStaleNodes awaitWorkers restartCaches finishRestore`.split(
      /\s+/,
    );

  /** Each of `restores` is what one pass finds due. */
  const startWith = (restores, activities) =>
    start({
      ...Object.fromEntries(
        [...RESTORE, 'beginRestore', 'refuseRestoreRequest'].map((name) => [name, () => {}]),
      ),
      findDueWork: () => ({ restore: restores.shift() }),
      planRestore: () => ({ snapshot: 's', master: 'dev-master-1', removals: ['dev-master-0'] }),
      discardUnknownWorkers: () => ['dev-worker-7'],
      ...activities,
    });

  test('never starts by itself: a lost quorum stalls, even after an edit, without a refresh', async () => {
    const run = await start({
      findDueWork: () => ({ needsRefresh: true, mayBeDown: true }),
      planNextStep: () => ({ ...IDLE, blocker: QUORUM_LOST }),
    });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'QuorumLost' });
    expect(stepsAfter(run, 'findDueWork')).toEqual(['planNextStep']);
  });

  test('removes the old masters, founds a new one and brings the workers back before anything is repaired', async () => {
    const run = await startWith([{ hasOpenRequest: true }, { isRunning: true }], {
      examineRestoreRequest: () => ({ isApproved: true }),
    });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    const perPass = ['findRefusal', 'checkIfBuilt', 'findDueWork'];
    expect(run.steps.filter((name) => !perPass.includes(name))).toEqual([
      'recordMachines',
      'examineRestoreRequest',
      'beginRestore',
      ...RESTORE,
      'ensureCredentials',
      'publishKubeconfig',
      'planNextStep',
    ]);
    expect(machinesIn(run, 'removeMachine')).toEqual(['dev-master-0', 'dev-worker-7']);
  });

  test.for([
    ['waits', () => ({ isReachable: true })],
    ['is refused', stallWith('SnapshotCorrupt')],
  ])(
    'a cluster that answers is still repaired while the request %s',
    async ([, examineRestoreRequest]) => {
      const run = await startWith([{ hasOpenRequest: true }], { examineRestoreRequest });
      expect(await run.untilEnded()).toEqual(COMPLETED);
      expect(run.steps).not.toContain('beginRestore');
      expect(run.steps.at(-1)).toBe('planNextStep');
    },
  );

  test('a cluster that it left without workers gets some before its add-ons are applied', async () => {
    const run = await start({
      findDueWork: () => ({ needsRefresh: true, missingWorkersVersion: 'v1.33.4' }),
      planNextStep: plans(change('add', 'worker-2')),
    });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(stepsAfter(run, 'verifyMachine')).toContain('installAddons');
  });

  test('one that has stalled waits for a retry, and repair stays off', async () => {
    const run = await start({
      findDueWork: () => ({ restore: { isRunning: true }, earlierStall: STALL }),
    });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: STALL.reason });
    expect(stepsAfter(run, 'findDueWork')).toEqual([]);
  });
});

describe('a deletion', () => {
  const remove = (inputs, activities) =>
    start(
      { recordMachines: () => [machine('master-0', 'Joined')], ...activities },
      { deleting: true, inputs },
    );

  test('removes the machines, then the load balancer and the network, and the keys last', async () => {
    const run = await remove(
      {},
      { removeServiceBalancers: () => 'the API server does not answer' },
    );
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.steps).toEqual([
      'findRefusal',
      'removeAutoscaler',
      'unregister',
      'removeServiceBalancers',
      'recordMachines',
      'removeMachine',
      'removeEndpoint',
      'removeNetwork',
      'recordKeptVolumes',
      'eraseAllCredentials',
    ]);
    expect(run.released).toEqual({});
  });

  test('removes the endpoint and the network on a platform that has no name for its network', async () => {
    const run = await remove({ networkName: undefined });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.steps.slice(-4, -2)).toEqual(['removeEndpoint', 'removeNetwork']);
  });

  test('says which volumes stay', async () => {
    const run = await remove({}, { recordKeptVolumes: () => 'vol-1 is kept' });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.released).toEqual({ leftBehind: 'vol-1 is kept' });
  });

  test('keeps the keys and the finalizer if something cannot be removed', async () => {
    const run = await remove({}, { removeNetwork: failAlways() });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'RetriesExhausted' });
    expect([run.steps.at(-1), run.released]).toEqual(['removeNetwork', undefined]);
  });

  test('without a confirmation touches nothing', async () => {
    const run = await remove({ isDeletionUnconfirmed: true });
    expect(await run.untilEnded()).toMatchObject({
      status: 'Failed',
      reason: 'DeletionUnconfirmed',
    });
    expect([run.steps, run.released]).toEqual([[], undefined]);
  });

  test("of a detached cluster leaves the machines and the owner's kubeconfig", async () => {
    const run = await remove({ isDetached: true });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.steps).toEqual([
      'findRefusal',
      'removeAutoscaler',
      'unregister',
      'eraseHubCredentials',
    ]);
    expect(run.released.leftBehind).toContain('Secret dev-kubeconfig');
  });
});

describe('an add-on that cannot be fetched', () => {
  const options = { inputs: { sourceAddons: ['network', 'storage'] } };
  const fetchAddon = stallWith('SourceNotFound');
  const FAILED = { status: 'Failed', reason: 'SourceNotFound' };

  test('stops a build before anything is made', async () => {
    const run = await start({ checkIfBuilt: () => false, fetchAddon }, options);
    expect(await run.untilEnded()).toMatchObject(FAILED);
    expect(run.steps.at(-1)).toBe('fetchAddon');
  });

  test('is reported only after the machines of a built cluster have been repaired', async () => {
    const run = await start(
      {
        findDueWork: () => ({ needsRefresh: true }),
        planNextStep: plans(change('retire', 'worker-0')),
        fetchAddon,
      },
      options,
    );
    expect(await run.untilEnded()).toMatchObject(FAILED);
    expect(run.callsTo('fetchAddon').map(({ args }) => args[1])).toEqual(['network', 'storage']);
    expect(stepsAfter(run, 'installAddons')).toContain('removeRetiredMachine');
  });
});
