import { describe, expect, test } from 'vitest';
import {
  failAlways,
  failTimes,
  stallWith,
  startLifecycle,
} from '../../support/workflows/harness.ts';

const COMPLETED = { status: 'Completed' };

describe('a HarvesterCluster', () => {
  const BASIC = ['connectToHarvester', 'ensureTargetNamespace', 'ensureHarvesterBalancer'];
  const OPTIONAL = ['ensureAddressPool', 'ensureVmPools', 'writeCloudProviderConfig'];
  const REMOVAL = ['removeHarvesterBalancer', 'removeAddressPool', 'removeCloudProviderAccess'];
  const start = (inputs, activities, options) =>
    startLifecycle(
      { kind: 'HarvesterCluster', namespace: 'team', name: 'demo' },
      {
        ...options,
        inputs: { isOwned: true, ...inputs },
        activities: {
          ...Object.fromEntries(
            [...BASIC, ...OPTIONAL, ...REMOVAL].map((name) => [name, () => {}]),
          ),
          ...activities,
        },
      },
    );

  test.for([
    ['no Cluster owns it', { isOwned: false }, [], 'WaitingForOwner'],
    ['it asks for nothing optional', {}, BASIC, 'Provisioned'],
    [
      'it asks for pools and a cloud provider config',
      { hasInlinePool: true, hasVmPools: true, wantsCloudProviderConfig: true },
      BASIC.toSpliced(2, 0, ...OPTIONAL),
      'Provisioned',
    ],
  ])('takes only the steps that it needs when %s', async ([, inputs, steps, reason]) => {
    const run = await start(inputs);
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect([run.steps, run.lastReport.reason]).toEqual([steps, reason]);
  });

  test('that has its endpoint stays Ready while it is checked', async () => {
    const run = await start({ hasEndpoint: true });
    await run.untilEnded();
    expect([run.steps, run.reasons]).toEqual([BASIC, ['Provisioned']]);
  });

  test("is Ready with the warning that its load balancer's step returns", async () => {
    const run = await start({}, { ensureHarvesterBalancer: () => 'it is far away' });
    await run.untilEnded();
    expect(run.lastReport).toMatchObject({
      state: 'Ready',
      message: 'The load balancer has its address, but it is far away',
    });
  });

  test('reports which step has stalled', async () => {
    const run = await start({}, { ensureTargetNamespace: stallWith('NotAuthorized') });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'NotAuthorized' });
    expect(run.lastReport.details).toEqual({ step: 'TargetNamespaceReady' });
  });

  test.for([
    [true, REMOVAL],
    [false, []],
  ])(
    'calls Harvester for its deletion only if it created something: %s',
    async ([hasCreated, steps]) => {
      const run = await start({}, { checkIfAnythingCreated: () => hasCreated }, { deleting: true });
      expect(await run.untilEnded()).toEqual(COMPLETED);
      expect([run.steps.slice(1), run.released]).toEqual([steps, {}]);
    },
  );
});

describe('a HarvesterMachine', () => {
  const RUNNING = {
    state: 'VMRunning',
    description: 'runs at 192.0.2.1',
    addresses: ['192.0.2.1'],
  };
  const STOPPED = { state: 'VMStopped', description: 'is stopped', addresses: [] };
  const start = (inputs, activities, options) =>
    startLifecycle(
      { kind: 'HarvesterMachine', namespace: 'team', name: 'cp-0' },
      { ...options, inputs, activities },
    );

  test('waits for its bootstrap data, creates its VM, and is Ready once that has an address', async () => {
    const run = await start(
      {
        hasVm: false,
        ownerName: 'cp-0',
        clusterName: 'demo',
        hasHarvesterCluster: true,
        isInfrastructureReady: true,
      },
      { createHarvesterVm: () => {}, awaitHarvesterVm: () => RUNNING },
    );
    await run.untilReport({ state: 'NotReady', reason: 'WaitingForBootstrapData' });
    expect(run.steps).toEqual([]);
    await run.patchInputs({ bootstrapSecretVersion: '1' });
    await run.untilReport({ reason: 'VMCreated' });
    await run.update({ inputs: { hasVm: true, lacksNode: false } });
    await run.untilReport({ state: 'Ready', details: { addresses: RUNNING.addresses } });
    expect(run.steps).toEqual(['createHarvesterVm', 'awaitHarvesterVm']);
  });

  test.for([
    ['VMStopped', 'NotReady'],
    ['NoAddress', 'NotReady'],
    ['MachineNotFound', 'Stalled'],
  ])('whose VM is in the state %s is %s, and no VM is created', async ([reason, state]) => {
    const run = await start(
      { hasVm: true, lacksNode: true },
      { awaitHarvesterVm: () => ({ ...STOPPED, state: reason }) },
    );
    await run.untilEnded();
    expect(run.reports).toMatchObject([{ state, reason }]);
    expect(run.steps).toEqual(['awaitHarvesterVm']);
  });

  test.for([
    ['the Node registers', () => RUNNING, 'VMRunning'],
    ['the Node never registers', failAlways(), 'VMRunning'],
    ['the VM stops meanwhile', () => STOPPED, 'VMStopped'],
  ])(
    "is Ready before it waits for its Node, and ends with its VM's state when %s",
    async ([, setNodeProviderId, reason]) => {
      const run = await start(
        { hasVm: true, lacksNode: true },
        { awaitHarvesterVm: () => RUNNING, setNodeProviderId },
      );
      expect(await run.untilEnded()).toEqual(COMPLETED);
      expect(run.reasons).toEqual(['VMRunning', reason]);
    },
  );

  test('outlasts an outage of Harvester during its deletion', async () => {
    const run = await start(
      { hasVm: true },
      { removeHarvesterVm: failTimes(7) },
      { deleting: true },
    );
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.released).toEqual({});
  });
});
