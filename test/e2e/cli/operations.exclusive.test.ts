import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { clusterRoleBindings, deployments, namespaces } from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { revive } from '../../../src/sandbox/services.ts';
import { queuesOf } from '../../../temporal/contract.ts';
import { configMap, distribute, to } from '../../support/delivery/distributions.ts';
import { projectPath, runSlipway } from '../../support/programs.ts';
import { helm } from '../../support/sandbox/helm.ts';
import {
  currentBuild,
  eventually,
  folder,
  hub,
  launchOf,
  newNamespace,
  processes,
  slipway,
  slipwayOk,
  temporal,
  unique,
  untilStatus,
} from '../../support/sandbox/sandbox.ts';
import { startSecureFront } from '../../support/sandbox/temporal-front.ts';

const fetchFrom = (name, path) => fetch(folder.info.endpoints[name] + path);

test("the hub accepts the chart's output, which grants the same rights as slipway install", async () => {
  const manifests = parseDocuments(await helm('template', '--kube-version=1.34.3'), 'the chart');
  const isRight = ({ apiVersion }) => apiVersion.startsWith('rbac.');
  const labelSelector = 'app.kubernetes.io/managed-by=slipway';
  const versions = async () => {
    const kinds = new Map(manifests.filter(isRight).map((manifest) => [manifest.kind, manifest]));
    const lists = await Promise.all(
      [...kinds.values()].map(async (manifest) =>
        hub.list(await hub.discover(manifest), { labelSelector }),
      ),
    );
    return lists.flat().map(({ metadata }) => metadata.resourceVersion);
  };
  const before = await versions();
  // Not the CRDs, since each change of one interrupts its watches.
  for (const manifest of manifests) {
    await hub.apply(await hub.discover(manifest), manifest, {
      dryRun: !isRight(manifest) && manifest.kind !== 'Deployment',
    });
  }
  expect(await versions()).toEqual(before);
  expect(before).toHaveLength(manifests.filter(isRight).length);

  const strict = await hub.create(namespaces, {
    metadata: {
      name: unique('strict'),
      labels: { 'pod-security.kubernetes.io/enforce': 'restricted' },
    },
  });
  const running = await hub.list(deployments, { namespace: 'slipway-system' });
  expect(running.map(({ spec }) => spec.replicas)).toEqual([2, 2]);
  for (const { metadata, spec } of running) {
    const pod = {
      metadata: { namespace: strict.metadata.name, name: metadata.name },
      spec: { ...spec.template.spec, serviceAccountName: 'default', serviceAccount: undefined },
    };
    await eventually(() => hub.applyManifest({ apiVersion: 'v1', kind: 'Pod', ...pod }));
    await hub.delete(deployments, metadata);
  }
  expect(
    await helm('template', '--kube-version=1.34.3', '--set=skipGroups={config.openshift.io}'),
  ).not.toContain('name: infrastructures.config.openshift.io');
});

test('the doctor passes a healthy sandbox, and the metrics count its calls to the platforms', async () => {
  expect(await slipwayOk('doctor')).toMatch(
    /✓ Rights[^]*✓ Build[^]*✓ Workers[^]*✓ CloudAccount aws[^]*✓ CloudAccount harvester/,
  );
  const metrics = await (await fetchFrom('worker', '/metrics')).text();
  for (const platform of folder.info.clouds) {
    expect(metrics).toMatch(
      new RegExp(
        `slipway_platform_call_seconds_count{platform="${platform}".*outcome="ok"} [1-9]`,
        'i',
      ),
    );
  }
});

test('the doctor names a lost right, a workflow whose task keeps failing and a broken account, each with its remedy', async () => {
  const { metadata, ...binding } = await hub.get(clusterRoleBindings, {
    name: 'slipway-harvester',
  });
  const { spec } = await hub.get(cloudAccounts, { name: 'aws' });
  const account = await hub.create(cloudAccounts, {
    metadata: { name: unique('broken') },
    spec: { ...spec, allowedNamespaces: [], credentialsSecretRef: { name: 'nothing' } },
  });
  const run = await temporal.workflow.start('fromAnotherRelease', {
    workflowId: unique('odd'),
    taskQueue: queuesOf(currentBuild).lifecycles,
    workflowTaskTimeout: '5s',
  });
  await hub.delete(clusterRoleBindings, metadata);
  onTestFinished(async () => {
    await hub.apply(clusterRoleBindings, {
      ...binding,
      metadata: { name: metadata.name, labels: metadata.labels },
    });
    await hub.delete(cloudAccounts, account.metadata);
    await run.terminate();
  });
  await eventually(async () =>
    expect((await run.describe()).raw.pendingWorkflowTask.attempt).toBeGreaterThan(2),
  );
  const { status, stdout } = await slipway('doctor');
  expect(status).toBe(1);
  expect(stdout).toMatch(/✗ Rights .* may not .*harvester.*slipway install/);
  expect(stdout).toMatch(
    new RegExp(`✗ Workflows .*${run.workflowId} keep failing.*fromAnotherRelease.*terminate`),
  );
  expect(stdout).toMatch(
    /✗ CloudAccount broken\S+ .*Secret slipway-system\/nothing.*must create it/,
  );
});

test('metrics count a stalled object, the time to settle and the work of the SDK, and logs carry the workflow id', async () => {
  const namespace = await newNamespace();
  const broken = await distribute(namespace, {
    targets: to('member-1'),
    resource: configMap({ 'not a key': '' }),
  });
  await untilStatus(distributions, broken, { phase: 'Stalled' });
  await eventually(async () => {
    const metrics = await (await fetchFrom('watcher', '/metrics')).text();
    expect(metrics).toMatch(/^slipway_objects{kind="Distribution",state="Stalled"} [1-9]/m);
    expect(metrics).toMatch(
      /^slipway_settle_seconds_count{kind="Distribution",state="Stalled"} [1-9]/m,
    );
    expect(metrics).toMatch(/^slipway_watch_lag_seconds{kind="Distribution"} 0$/m);
    const ofWorker = await (await fetchFrom('worker', '/metrics')).text();
    expect(ofWorker).toMatch(
      /^temporal_workflow_failed_total{.*workflow_type="distribution".*} [1-9]/m,
    );
    expect(ofWorker).toMatch(/^temporal_request_latency_seconds_count{/m);
    expect(ofWorker).toMatch(/^temporal_worker_task_slots_available{/m);
    const lines = processes
      .log('worker')
      .split('\n')
      .filter((line) => line.includes(namespace));
    expect(lines.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({
        level: 'info',
        state: 'Stalled',
        workflowId: `distribution/${namespace}/${broken.metadata.name}`,
      }),
    );
  });
  // A watch that was renewed while the test above had taken a right away is still being retried.
  for (const name of ['worker', 'watcher']) {
    await eventually(async () => expect((await fetchFrom(name, '/readyz')).status).toBe(200));
  }
});

test('Slipway reaches Temporal through TLS with a client certificate and an API key, and ends cleanly on SIGTERM', async () => {
  const env = {
    ...launchOf('worker').env,
    ...(await startSecureFront(unique('key'))).env,
  };
  const wrong = await runSlipway(['doctor'], {
    env: { ...env, KUBECONFIG: folder.hubKubeconfig, TEMPORAL_API_KEY: 'wrong' },
  });
  expect(wrong.stdout).toMatch(/✗ Temporal .*UNAUTHENTICATED.*TEMPORAL_API_KEY/);

  await processes.kill('watcher');
  const lastKeepAliveTime = '2026-01-01T00:00:00Z';
  await hub.patch(clusters, { name: 'member-1' }, { status: { lastKeepAliveTime } }, 'status');
  const unwatched = await slipway('doctor');
  await processes.kill('worker');
  const running = spawn(process.execPath, [projectPath('bin/slipway.js'), 'run'], {
    env: { PATH: process.env.PATH, ...env },
    stdio: 'ignore',
  });
  const exit = once(running, 'exit');
  onTestFinished(async () => {
    running.kill('SIGKILL');
    await Promise.all(['worker', 'watcher'].map((name) => revive(folder, name)));
  });
  expect(unwatched.stdout).toMatch(/✗ Watcher .*member-1.*slipway watcher/);
  const sent = await hub.create(distributions, {
    metadata: { namespace: await newNamespace(), name: 'sent' },
    spec: { targets: to('member-1'), resource: configMap() },
  });
  await untilStatus(distributions, sent, { phase: 'Ready' });
  await hub.delete(distributions, sent.metadata);
  running.kill('SIGTERM');
  expect(await exit).toEqual([0, null]);
});
