// What can go wrong when a built cluster is changed. Each group has one cluster on AWS, and its tests run in order.
import { hash, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import {
  configMaps,
  nodes,
  pods,
  secretData,
  secrets,
  secretText,
} from '../../../src/kube/builtin.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { issueCertificate } from '../../../src/pki/certificates.ts';
import {
  budgets,
  buildCluster,
  connectToCluster,
  decideUpdate,
  newImage,
  runWeb,
  untilUpdate,
} from '../../support/clusters/built-clusters.ts';
import { connectAsOwner, decide, untilBuilt } from '../../support/clusters/claims.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { fetchInstances } from '../../support/providers/aws.ts';
import { resetTo, runThatTook } from '../../support/sandbox/reset-run.ts';
import {
  eventually,
  folder,
  hub,
  slipway,
  slipwayOk,
  temporal,
  unique,
  untilGone,
  untilRun,
  untilStatus,
  userWithRole,
  withCondition,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const LONG_AGO = '2020-01-01T00:00:00Z';
const inOrder = { concurrent: false };
const stalled = (reason, message = '') =>
  withCondition('Stalled', { reason, message: expect.stringMatching(message) });

describe.concurrent('a cluster that is upgraded', () => {
  const small = { masterNum: 1, workerNum: 1 };
  let team, dev;
  const withImages = (...images) =>
    team.editAccount({ images: [...images, ...team.account.spec.images] });

  beforeAll(async () => {
    const extraArgs = [{ name: 'runtime-config', value: 'networking.k8s.io/v1beta1=true' }];
    team = await newTeam({
      machines: { kubeadm: { clusterConfiguration: { apiServer: { extraArgs } } } },
    });
    dev = await buildCluster(team, { version: OLD });
  });
  afterAll(() => team.cleanUp());

  test(
    'a downgrade, an even number of masters or a version without an image is refused before anything changes',
    inOrder,
    async () => {
      await expect(dev.edit({ version: 'v1.33.1' })).rejects.toThrow('cannot be downgraded');
      await expect(dev.edit({ masterNum: 2 })).rejects.toThrow('even number');
      await expect(dev.request({ updatedMasterNum: 2 })).rejects.toThrow('even number');
      await expect(dev.edit({ providerAwsSpec: { region: 'us-east-1' } })).rejects.toThrow(
        'cannot be changed',
      );
      for (const [updatedVersion, reason] of [
        ['v1.32.3', 'Downgrade'],
        ['v1.34.9', 'ImageNotFound'],
        ['v1.36.0', 'ImageNotFound'],
      ]) {
        await untilUpdate(await decideUpdate(await dev.request({ updatedVersion }), 'Approved'), {
          phase: 'Error',
          reason,
        });
      }
      expect((await dev.read()).metadata.generation).toBe(1);

      await dev.edit({ version: 'v1.34.9' });
      expect((await dev.until(stalled('ImageNotFound'))).status.snapshot).toBeUndefined();
      await dev.edit({ version: OLD });
      await dev.expectSettled({ version: OLD, ...small });
      expect(await dev.names()).toEqual(['dev-master-0', 'dev-worker-0']);
    },
  );

  test(
    'the upgrade stalls while a client uses an API that the target version has removed',
    inOrder,
    async () => {
      await dev.owner.send({ method: 'GET', path: '/apis/networking.k8s.io/v1beta1/servicecidrs' });
      const id = await newImage('future');
      await withImages(...['v1.35.0', 'v1.36.0', 'v1.37.0'].map((version) => ({ version, id })));
      await dev.edit({ version: 'v1.37.0' });
      await dev.until(
        stalled('RemovedAPIsInUse', 'no longer serves servicecidrs.v1beta1.networking.k8s.io,'),
      );
      await dev.edit({ version: OLD });
    },
  );

  test(
    'if the new master does not join, the cluster keeps serving and the upgrade can be taken back',
    inOrder,
    async () => {
      await withImages({ version: NEW, id: await newImage(`${NEW}-broken`) });
      await dev.edit({ operations: { joinTimeoutSeconds: 8 } });
      const claim = await decideUpdate(await dev.request({ updatedVersion: NEW }), 'Approved');
      await untilUpdate(claim, {
        phase: 'Approved',
        ...stalled('MachineFailed', 'did not join in 8 seconds.* "slipway console-output'),
      });
      expect(await fetchInstances(dev.spec.id)).toHaveLength(2);
      const { data } = await dev.owner.get(configMaps, {
        namespace: 'kube-system',
        name: 'kubeadm-config',
      });
      expect(data.ClusterConfiguration).toContain(`kubernetesVersion: ${OLD}`);

      const waiting = await decideUpdate(await dev.request({ updatedWorkerNum: 2 }), 'Approved');
      await untilUpdate(
        waiting,
        withReadyReason('Queued', `the change to ${NEW}, which has stopped`),
      );
      await decideUpdate(waiting, 'Rejected');
      await dev.update({ updatedVersion: OLD });
      await untilUpdate(claim, withReadyReason('Overtaken'));
      await dev.edit({ operations: null });
      await dev.expectSettled({ version: OLD, ...small });
    },
  );

  test(
    "a kubelet of the wrong version is refused, and the failed master's etcd member blocks no later master",
    inOrder,
    async () => {
      await dev.edit({ version: NEW, image: await newImage('v1.34.1') });
      await dev.until(stalled('MachineFailed', `its kubelet is v1.34.1 and not ${NEW}`));
      expect(await dev.names()).toEqual(['dev-master-0', 'dev-worker-0']);
      expect(
        dev.etcdLog('lost a member').map(({ member }) => member !== undefined),
        'one never started',
      ).toEqual([false, true]);
    },
  );

  test(
    'a blocked drain names the Pod and its budget, stalls in time, and goes on after a retry',
    inOrder,
    async () => {
      const web = await runWeb(dev.owner, { replicas: 1, minAvailable: 1 });
      const [{ metadata: pod }] = await dev.owner.list(pods, { namespace: 'default' });
      await withImages();
      await dev.edit({ image: null, operations: { drainTimeoutSeconds: 10 } });
      await dev.until(
        stalled(
          'DrainBlocked',
          `Pod default/${pod.name} cannot be evicted: The disruption budget web needs 1`,
        ),
      );
      expect((await dev.owner.get(pods, pod)).metadata.deletionTimestamp).toBeUndefined();
      await expect(dev.edit({ version: OLD }), 'a master has changed').rejects.toThrow(
        'cannot be downgraded',
      );

      // A health check that falls due leaves the stalled upgrade alone.
      const { checkedAt } = (
        await hub.patch(
          provisionedClusters,
          dev.key,
          { status: { checkedAt: LONG_AGO, reviewAt: LONG_AGO } },
          'status',
        )
      ).status;
      await dev.owner.delete(budgets, web);
      await eventually(async () => expect((await dev.read()).status.checkedAt).not.toBe(checkedAt));
      await untilRun(dev.workflowId, 'FAILED');
      expect(await dev.names('worker')).toEqual(['dev-worker-0', 'dev-worker-1']);

      await dev.retry();
      await dev.expectSettled({ version: NEW, ...small });
    },
  );

  test('resetting a finished run removes no machine', inOrder, async () => {
    await dev.edit({
      operations: null,
      providerAwsSpec: { masterType: 't3.large', workerType: 't3.large' },
    });
    await dev.expectSettled({ version: NEW, ...small });
    await untilRun(dev.workflowId, 'COMPLETED');
    const runId = await runThatTook(dev.workflowId, 'Add machine');
    const before = await dev.names();
    for (const step of ['Add machine', 'Retire machine dev-master', 'Retire machine dev-worker']) {
      await resetTo(dev.workflowId, step, runId);
      await untilRun(dev.workflowId, 'COMPLETED');
    }
    await dev.expectSettled({ version: NEW, ...small });
    expect(await dev.names()).toEqual(before);
  });

  test('one etcd snapshot is kept, and an administrator can save it', inOrder, async () => {
    const file = folder.path('state', unique('etcd'));
    await slipwayOk('snapshot', 'provisionedcluster/dev', '-n', team.namespace, '--to', file);
    const saved = readFileSync(file);
    expect(hash('sha256', saved.subarray(0, -32), 'buffer')).toEqual(saved.subarray(-32));
    const labelSelector = `slipway.dev/cluster-id=${dev.spec.id},slipway.dev/snapshot`;
    expect(await hub.list(secrets, { labelSelector })).toHaveLength(2);
    expect(dev.etcdLog('new client'), 'one key has served every health check').toHaveLength(1);
  });

  test('no machine is replaced after the hub has lost the status', inOrder, async () => {
    await untilRun(dev.workflowId, 'COMPLETED');
    const before = await dev.machines();
    await hub.replace(provisionedClusters, { ...(await dev.read()), status: {} }, 'status');
    const { machines } = await dev.expectSettled({ version: NEW, ...small });
    expect(machines.map(({ name, shape }) => [name, shape])).toEqual(
      before.map(({ name, shape }) => [name, shape]),
    );
  });

  test(
    'a detached cluster keeps running, and the hub keeps none of its keys',
    inOrder,
    async () => {
      const requester = await userWithRole('slipway-requester', team.namespace);
      const detach = ['detach', 'claim/request', '-n', team.namespace];
      expect((await slipway(...detach, '--kubeconfig', requester.kubeconfig)).stderr).toContain(
        'only an administrator',
      );
      const cluster = await dev.read();
      expect(await slipwayOk(...detach)).toContain('Its machines keep running');
      expect(
        await hub.list(secrets, {
          namespace: 'slipway-system',
          labelSelector: `slipway.dev/cluster-id=${dev.spec.id}`,
        }),
      ).toEqual([]);
      await untilGone(hub, clusters, { name: `dev.${team.namespace}` });
      expect(await (await connectAsOwner(dev)).list(nodes)).toHaveLength(2);

      // The object is created again only so that `afterAll` removes the machines.
      await hub.create(provisionedClusters, {
        metadata: { ...dev.key, finalizers: ['slipway.dev/teardown'] },
        spec: cluster.spec,
      });
    },
  );
});

describe.concurrent('a cluster within limits', () => {
  const limits = (more) => ({ limits: [{ namespaces: ['*'], clusters: 1, machines: 6, ...more }] });
  let team, dev;

  beforeAll(async () => {
    const machines = { kubeadm: { clusterConfiguration: { certificateValidityPeriod: '720h' } } };
    team = await newTeam({ machines, ...limits({ autoApprove: true }) });
  });
  afterAll(() => team.cleanUp());

  test(
    'a claim within the limits is approved automatically, and one beyond them is not built',
    inOrder,
    async () => {
      const claim = await team.claim({});
      dev = await connectToCluster(await untilBuilt(claim));
      await untilStatus(clusterClaims, claim, { reason: expect.stringContaining('automatically') });
      const second = await team.claim({ clusterName: 'second' }, { name: 'second' });
      await untilStatus(clusterClaims, second, {
        phase: 'Awaiting',
        message: expect.stringContaining('may have 1 cluster'),
      });
      await untilStatus(clusterClaims, await decide(second, 'Approved'), {
        phase: 'Error',
        reason: 'LimitExceeded',
      });
      await hub.delete(clusterClaims, second.metadata);

      await untilUpdate(await dev.request({ updatedWorkerNum: 1 }), {
        reason: expect.stringContaining('automatically'),
        ...withReadyReason('Completed'),
      });
      const greedy = await dev.request({ updatedWorkerNum: 6 });
      await untilUpdate(greedy, {
        phase: 'Awaiting',
        message: expect.stringContaining('would make it 7'),
      });
      await untilUpdate(await decideUpdate(greedy, 'Approved'), {
        phase: 'Error',
        reason: 'LimitExceeded',
      });
      await dev.edit({ workerNum: 6 });
      await dev.until(stalled('LimitExceeded'));
      await dev.edit({ workerNum: 1 });
      await team.editAccount(limits());
    },
  );

  test("update claims have the original project's phases and reasons", inOrder, async () => {
    const [requester, approver] = await Promise.all(
      ['requester', 'approver'].map((role) => userWithRole(`slipway-${role}`, team.namespace)),
    );
    await untilUpdate(await dev.request({ clusterName: 'nowhere', updatedWorkerNum: 2 }), {
      phase: 'Error',
      reason: 'Cluster not found',
    });
    await untilUpdate(await dev.request({ clusterName: 'member-1', updatedWorkerNum: 2 }), {
      phase: 'Error',
      reason: 'Cluster type is not created type',
    });

    const claim = await dev.request({ updatedWorkerNum: 2 }, requester.client);
    const { metadata, spec } = await untilUpdate(claim, {
      phase: 'Awaiting',
      reason: 'Waiting for admin approval',
      currentMasterNum: 1,
      currentWorkerNum: 1,
    });
    expect([metadata.labels, spec]).toEqual([
      { 'clustermanager.cluster.tmax.io/clm-name': 'dev' },
      claim.spec,
    ]);
    await expect(decideUpdate(claim, 'Approved', requester.client)).rejects.toThrow('forbidden');
    await slipwayOk(
      'reject',
      `cuc/${metadata.name}`,
      '-n',
      team.namespace,
      '--reason',
      'too dear',
      '--kubeconfig',
      approver.kubeconfig,
    );
    await untilUpdate(claim, {
      phase: 'Rejected',
      reason: 'too dear',
      ...withReadyReason('Rejected', 'too dear'),
    });
    await hub.patch(clusterUpdateClaims, metadata, { spec: { updatedWorkerNum: 3 } });
    await untilUpdate(claim, { phase: 'Awaiting', reason: 'Waiting for admin approval' });
  });

  test(
    'competing update claims are applied in turn, and none undoes another',
    inOrder,
    async () => {
      const claims = await Promise.all(
        [{ updatedWorkerNum: 3 }, { updatedMasterNum: 3 }, { updatedWorkerNum: 2 }].map((spec) =>
          dev.request(spec),
        ),
      );
      const [workers, masters, stale] = await Promise.all(
        claims.map((claim) => untilUpdate(claim, { phase: 'Awaiting' })),
      );
      const release = Promise.withResolvers();
      const launching = new Promise(
        (reached) =>
          void team.gate.next(
            'RunInstances',
            async (forward) => (reached(), await release.promise, forward()),
          ),
      );
      await decideUpdate(workers, 'Approved');
      await launching;
      await untilUpdate(
        await decideUpdate(masters, 'Approved'),
        withReadyReason('Queued', 'behind the change to 3 workers'),
      );
      await untilUpdate(await decideUpdate(stale, 'Approved'), {
        phase: 'Error',
        reason: expect.stringContaining('differs from the current number'),
      });
      release.resolve();
      await untilUpdate(masters, withReadyReason('Completed'));
      await dev.expectSettled({ version: NEW, masterNum: 3, workerNum: 3 });
      await expect(
        hub.patch(clusterUpdateClaims, workers.metadata, { spec: { updatedWorkerNum: 1 } }),
      ).rejects.toThrow('make a new one');

      // It was applied once, so it does not answer a later change, even if its status is lost.
      await dev.edit({ workerNum: 2 });
      await untilUpdate(workers, withReadyReason('Completed'));
      await untilRun(`clusterupdateclaim/${keyText(workers.metadata)}`, 'COMPLETED');
      const kept = await hub.get(clusterUpdateClaims, workers.metadata);
      await hub.replace(clusterUpdateClaims, { ...kept, status: { phase: 'Approved' } }, 'status');
      await untilUpdate(workers, { phase: 'Approved', ...withReadyReason('Completed') });
      await dev.expectSettled({ version: NEW, masterNum: 3, workerNum: 2 });
    },
  );

  test(
    'scaling goes on after a crash between the removal of an etcd member and that of its machine',
    inOrder,
    async () => {
      const masters = await dev.machines('master');
      const crash = Promise.withResolvers();
      const stopCrashing = team.gate.on('TerminateInstances', async (forward, input) => {
        const isMaster = masters.some(({ providerID }) =>
          providerID.endsWith(input['InstanceId.1']),
        );
        if (!isMaster) return forward();
        stopCrashing();
        await temporal.workflow.getHandle(dev.workflowId).terminate();
        crash.resolve();
        return new Response('', { status: 400 });
      });
      await dev.edit({ masterNum: 1, workerNum: 1 });
      await crash.promise;
      expect(dev.etcdLog('lost a member')).toHaveLength(1);
      await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
    },
  );

  test(
    'the kubeconfig and the master are replaced before their certificates expire',
    inOrder,
    async () => {
      const system = (part) => ({ namespace: 'slipway-system', name: `${dev.spec.id}-${part}` });
      const ca = await hub.get(secrets, system('ca'));
      const { user } = (await dev.read()).status.credentials.owner;
      const credentials = await issueCertificate(
        { cert: secretText(ca, 'tls.crt'), key: secretText(ca, 'tls.key') },
        { commonName: user, lifetimeMs: 240_000 },
      );
      const owner = renderKubeconfig('dev', { ...dev.owner.endpoint, credentials });
      await hub.patch(secrets, system('kubeconfig'), { data: secretData({ owner }) });
      const [master, worker] = await dev.machines();
      expect(
        Date.parse(master.renewsAt) - Date.parse(master.joinedAt),
        'half of 30 days',
      ).toBeCloseTo(15 * 86_400_000, -5);
      const status = { reviewAt: LONG_AGO, machines: [{ ...master, joinedAt: LONG_AGO }, worker] };
      await hub.patch(provisionedClusters, dev.key, { status }, 'status');

      await eventually(async () => expect(await dev.names()).not.toContain(master.name));
      await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
      const copy = await hub.get(secrets, { ...dev.key, name: 'dev-kubeconfig' });
      const { cert } = parseStoredKubeconfig(secretText(copy, 'value'), '').credentials;
      expect(cert).not.toBe(dev.owner.endpoint.credentials.cert);
      expect(new X509Certificate(cert).subject).toBe(`CN=${user}`);
      expect(new X509Certificate(cert).validToDate.getTime()).toBeGreaterThan(
        Date.now() + 300 * 86_400_000,
      );
    },
  );
});
