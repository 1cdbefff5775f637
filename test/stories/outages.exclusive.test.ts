// A member or a part of Slipway goes down. No other story uses the sandbox meanwhile.
import { afterEach, expect, test } from 'vitest';
import { clusters } from '../../src/api/cluster.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { sandboxRestart } from '../../src/sandbox/sandbox.ts';
import { revive } from '../../src/sandbox/services.ts';
import { decide, untilBuilt } from '../support/clusters/claims.ts';
import { newTeamForTest } from '../support/clusters/teams.ts';
import {
  createApplication,
  createDistribution,
  on,
  removeDeliveries,
} from '../support/delivery/deliveries.ts';
import { configMap, to } from '../support/delivery/distributions.ts';
import { countAwsResources, madeSince, resourcesOfCluster } from '../support/providers/aws.ts';
import {
  folder,
  members,
  processes,
  untilStatus,
  whileFrozen,
  withCondition,
} from '../support/sandbox/sandbox.ts';

afterEach(removeDeliveries);

test('an Application fails over from a member that is offline, which is cleaned up when it returns', async () => {
  const api = await createApplication({
    placement: {
      replicas: 'DivideByWeight',
      spread: 'One',
      weights: [{ clusters: on('member-2'), weight: 2 }],
    },
    failover: { afterSeconds: 1 },
  });
  await api.until({ clusters: ['member-2'], ...withCondition('Ready') });

  await whileFrozen('member-2', async () => {
    await untilStatus(clusters, { metadata: { name: 'member-2' } }, { state: 'Offline' });
    await api.until({ clusters: ['member-1'], ...withCondition('Ready') });
  });
  await api.untilReplicas(1, undefined);
});

test('an edit that is made while the watcher is down is delivered when it returns', async () => {
  const settings = await createDistribution({
    resource: configMap({ v: '1' }),
    targets: to('member-1'),
  });
  await settings.until({ phase: 'Ready' });

  await processes.kill('watcher');
  await settings.edit({ resource: configMap({ v: '2' }) });
  await revive(folder, 'watcher');
  await settings.until({ phase: 'Ready' });
  expect((await members['member-1'].get(configMaps, settings.key)).data).toEqual({ v: '2' });
});

test('a worker that is killed while it launches a machine makes nothing twice', async () => {
  const team = await newTeamForTest();
  const before = await countAwsResources();
  // The worst moment: AWS has made the instance, and the worker has not heard of it.
  const killed = team.gate.next('RunInstances', async (forward) => {
    const answer = await forward();
    await sandboxRestart(folder, 'worker');
    return answer;
  });

  const claim = await decide(await team.claim({ masterNum: 1, workerNum: 1 }), 'Approved');
  await killed;
  await untilBuilt(claim);
  expect(await madeSince(before)).toEqual(resourcesOfCluster(2));
  expect(team.gate.timesCalled('RunInstances')).toBe(2);
});
