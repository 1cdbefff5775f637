// An existing cluster becomes a member of the fleet.
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../src/api/cluster.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { controllersOf } from '../../src/sandbox/clusters/control-plane.ts';
import { startMember } from '../../src/sandbox/clusters/members.ts';
import { createDistribution, removeDeliveries } from '../support/delivery/deliveries.ts';
import { configMap, to } from '../support/delivery/distributions.ts';
import {
  folder,
  hub,
  processes,
  slipwayOk,
  unique,
  untilGone,
  untilStatus,
  withCondition,
} from '../support/sandbox/sandbox.ts';

afterEach(removeDeliveries);

test('a cluster joins, gets work only once it is approved, and keeps that work when it leaves', async () => {
  const name = unique('edge');
  await startMember(folder, name);
  const edge = folder.client(name);
  onTestFinished(async () => {
    edge.close();
    for (const process of [controllersOf(name), name]) await processes.kill(process);
  });

  const kubeconfig = folder.path(`members/${name}.kubeconfig`);
  await slipwayOk('join', name, '--from', kubeconfig, '--region', 'north');
  const cluster = await hub.patch(clusters, { name }, { spec: { allowedNamespaces: ['*'] } });
  await untilStatus(clusters, cluster, { state: 'Pending', readyNodeCount: 2 });

  const settings = await createDistribution({ resource: configMap(), targets: to(name) });
  await settings.until({ conditions: { [name]: { reason: 'ClusterNotApproved' } } });
  expect(await edge.get(configMaps, settings.key)).toBeUndefined();

  await slipwayOk('approve', `cluster/${name}`);
  await untilStatus(clusters, cluster, { state: 'Approved', ...withCondition('Ready') });
  await settings.until({ phase: 'Ready' });

  await hub.delete(clusters, { name });
  await untilGone(hub, clusters, { name });
  await settings.remove();
  expect(await edge.get(configMaps, settings.key)).toBeDefined();
});
