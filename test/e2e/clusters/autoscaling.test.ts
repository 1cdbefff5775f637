// Autoscaling, with a stand-in for cluster-autoscaler. Each platform has one cluster, and its tests run in order.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { machineObjects, machineSets } from '../../../src/api/autoscaler.ts';
import { deployments, namespaces, nodes, secrets } from '../../../src/kube/builtin.ts';
import { startAutoscaler } from '../../support/clusters/autoscaler.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { deleteCluster } from '../../support/clusters/claims.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { hasVcenter } from '../../support/providers/vsphere.ts';
import {
  eventually,
  fetchEvents,
  hub,
  untilGone,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const taints = [{ key: 'batch', value: 'only', effect: 'NoSchedule' }];
const pool = { name: 'batch', autoscale: { min: 0, max: 2 }, labels: { tier: 'batch' }, taints };

describe.concurrent.each(['AWS', ...(hasVcenter ? ['vSphere'] : []), 'Harvester'])(
  'on %s',
  (provider) => {
    const inOrder = { concurrent: false };
    // What does not depend on the platform is tested on one.
    const testOnAws = (name, body) => provider === 'AWS' && test(name, inOrder, body);
    let team, dev, namespace, autoscaler;

    const group = () => autoscaler.nodeGroups()[0];
    const inPool = async () => (await dev.machines()).filter((machine) => machine.pool === 'batch');
    const scaleByHand = (replicas) =>
      autoscaler.management.patch(
        machineSets,
        { namespace, name: group().name },
        { spec: { replicas } },
        'scale',
      );

    /** Waits until status, the Nodes and the autoscaler's view agree on this many machines. */
    async function untilSize(count) {
      await dev.until({
        ...withCondition('Ready'),
        pools: [{ replicas: count, readyReplicas: count }],
      });
      return eventually(async () => {
        const ids = (await inPool()).map(({ providerID }) => providerID).sort();
        expect(ids).toHaveLength(count);
        expect(group().instances().sort()).toEqual(ids);
        const ready = group().readyNodes();
        expect(ready.map(({ spec }) => spec.providerID).sort()).toEqual(ids);
        return ready;
      });
    }

    beforeAll(async () => {
      team = await newTeam({}, provider);
      dev = await buildCluster(team, {
        version: provider === 'AWS' ? OLD : NEW,
        workerPools: [pool],
      });
      expect(dev.status.autoscaler).toMatchObject({ state: 'Starting' });
      ({ namespace } = dev.status.autoscaler);
      autoscaler = await startAutoscaler(namespace);
    });
    afterAll(async () => {
      autoscaler?.stop();
      await team.cleanUp();
    });

    test(
      'a pool grows from 0 to 2, and its Nodes are what the template promised',
      inOrder,
      async () => {
        expect(autoscaler.nodeGroups()).toMatchObject([{ min: 0, max: 2 }]);
        const { template } = group();
        expect(template).toMatchObject({
          labels: { tier: 'batch', 'slipway.dev/pool': 'batch' },
          taints,
        });

        await group().increaseSize(2);
        for (const { metadata, spec } of await untilSize(2)) {
          expect(metadata.labels).toMatchObject({ tier: 'batch', 'slipway.dev/pool': 'batch' });
          expect(spec.taints).toEqual(taints);
          // The launch gives the Machine its provider ID, without a health check.
          expect(autoscaler.historyOf(spec.providerID)).toEqual(['pending', 'running']);
        }
        if (provider === 'AWS') {
          const zone = template.labels['topology.ebs.csi.aws.com/zone'];
          expect((await inPool()).map((machine) => machine.zone)).toEqual([zone, zone]);
        }
        const others = (await dev.owner.list(nodes)).filter(
          ({ metadata }) => metadata.labels?.tier !== 'batch',
        );
        expect(others.map(autoscaler.nodeGroupFor)).toEqual([undefined, undefined]);
      },
    );

    testOnAws('the hub refuses a count outside the bounds', async () => {
      await expect(scaleByHand(3)).rejects.toThrow('between minReplicas and maxReplicas');
    });

    testOnAws('the autoscaler has no rights beyond its count and its Nodes', async () => {
      const { management, workload } = autoscaler;
      const key = { namespace, name: group().name };
      const calls = [
        () => management.patch(machineSets, key, { spec: { maxReplicas: 9 } }),
        () => management.list(machineSets),
        () => management.list(machineObjects, { namespace: team.namespace }),
        () => management.list(secrets, { namespace }),
        () => workload.list(secrets, { namespace: 'kube-system' }),
        () => workload.delete(nodes, group().readyNodes()[0].metadata),
      ];
      for (const call of calls) await expect(call()).rejects.toMatchObject({ code: 403 });
      expect(autoscaler.refusals()).toEqual([]);
    });

    testOnAws('no machine is given up during an upgrade, and the image follows it', async () => {
      expect(dev.status.autoscaler.image).toMatch(/:v1\.33\.\d+$/);
      // The upgrade cannot end while no machine is launched.
      const mayLaunch = Promise.withResolvers();
      void team.gate.next('RunInstances', (forward) => mayLaunch.promise.then(() => forward()));
      const outdated = group();
      await dev.edit({ version: NEW });
      await eventually(() => expect(group().min).toBe(2));
      const [node] = group().readyNodes();
      await expect(group().deleteNode(node)).rejects.toThrow('min size reached');
      // An autoscaler that has not seen the hold yet is stopped by the hub.
      for (const verb of ['patch', 'update']) {
        await expect(outdated.deleteNode(node, verb)).rejects.toThrow(
          'cannot be lowered while Slipway upgrades',
        );
      }
      mayLaunch.resolve();

      await dev.until({ ...withCondition('Ready'), version: NEW });
      await untilSize(2);
      await eventually(() => expect(group().min).toBe(0));
      const [{ spec }] = await hub.list(deployments, { namespace });
      expect(spec.template.spec.containers[0].image).toMatch(/:v1\.34\.\d+$/);
    });

    testOnAws('a MachineSet from a backup removes no machine', async () => {
      const before = await inPool();
      const key = { namespace, name: group().name };
      await hub.patch(machineSets, key, { spec: { replicas: 0, clusterUID: 'an-earlier-uid' } });
      await eventually(async () =>
        expect((await hub.get(machineSets, key))?.spec.replicas).toBe(2),
      );
      await untilSize(2);
      expect((await inPool()).map(({ name }) => name)).toEqual(before.map(({ name }) => name));
    });

    test('exactly the named machine is removed, and the pool goes back to 0', inOrder, async () => {
      // The platforms name different machines, so no order of Slipway's own could pass.
      const machines = await inPool();
      const [leaving, staying] = provider === 'AWS' ? machines : machines.toReversed();
      await group().deleteNode(await dev.owner.get(nodes, { name: leaving.nodeName }));
      const [last] = await untilSize(1);
      expect(last.spec.providerID).toBe(staying.providerID);
      expect(autoscaler.historyOf(leaving.providerID).at(-1)).toBe('deleting');

      await group().deleteNode(last, 'update');
      await untilSize(0);
      expect((await dev.read()).status.repairs).toBeUndefined();
      expect(await hub.list(machineObjects, { namespace })).toEqual([]);
    });

    testOnAws(
      'a Pod that does not run shows in status, and a deleted Deployment comes back',
      async () => {
        const [{ metadata }] = await hub.list(deployments, { namespace });
        // The sandbox's hub has no controller for Deployments, so the test reports in its place.
        const conditions = [
          { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' },
        ];
        await hub.patch(
          deployments,
          metadata,
          { status: { observedGeneration: metadata.generation, conditions } },
          'status',
        );
        await dev.until({
          autoscaler: { state: 'Failing', message: expect.stringContaining('is not running') },
          message: expect.stringContaining('The autoscaler is failing'),
        });
        await eventually(async () =>
          expect(await fetchEvents(dev)).toContainEqual(
            expect.objectContaining({ type: 'Warning', reason: 'AutoscalerFailing' }),
          ),
        );

        await hub.delete(deployments, metadata);
        await dev.until({ autoscaler: { state: 'Starting' } });
        expect(await hub.list(deployments, { namespace })).toHaveLength(1);
      },
    );

    testOnAws('a new credential revokes the old one', async () => {
      await hub.delete(secrets, { namespace, name: 'cluster-autoscaler' });
      await dev.retry();
      await eventually(() =>
        expect(autoscaler.workload.list(nodes)).rejects.toMatchObject({ code: 403 }),
      );
      autoscaler.stop();
      autoscaler = await startAutoscaler(namespace);
    });

    test(
      'the namespace goes with the last autoscaled pool, or with the cluster',
      inOrder,
      async () => {
        if (provider === 'AWS') {
          await dev.update({ updatedWorkerPools: [{ name: 'batch', replicas: 0 }] });
          await eventually(() =>
            expect(autoscaler.workload.list(nodes)).rejects.toMatchObject({ code: 403 }),
          );
          await eventually(async () =>
            expect((await dev.read()).status.autoscaler).toBeUndefined(),
          );
        } else {
          await deleteCluster(dev);
        }
        await untilGone(hub, namespaces, { name: namespace });
      },
    );
  },
);
