// Slipway's processes on the real Temporal server, when they cannot work. The sandbox's own are stopped.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { buildRecord } from '../../../src/install/build-record.ts';
import { fetchHubId } from '../../../src/install/hub-id.ts';
import { install } from '../../../src/install/install.ts';
import { omit } from '../../../src/common/json.ts';
import { roleBindings } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { controllersOf, startControlPlane } from '../../../src/sandbox/clusters/control-plane.ts';
import { freePort } from '../../../src/sandbox/processes/ports.ts';
import { revive } from '../../../src/sandbox/services.ts';
import { connect, disconnect } from '../../../temporal/connection.ts';
import { hasSearchAttributes } from '../../../temporal/search-attributes.ts';
import { configMap, distribute, to, workflowOf } from '../../support/delivery/distributions.ts';
import { projectPath, runSlipway } from '../../support/programs.ts';
import {
  currentBuild,
  eventually,
  folder,
  hub,
  launchOf,
  newNamespace,
  processes,
  temporal,
  unique,
  untilStatus,
} from '../../support/sandbox/sandbox.ts';
import { startSecureFront } from '../../support/sandbox/temporal-front.ts';

const KEYWORD = 2;
const OWN_PROCESSES = ['worker', 'watcher'];

async function start(command, env) {
  const listen = `127.0.0.1:${await freePort()}`;
  const child = spawn(
    process.execPath,
    [projectPath('bin/slipway.js'), command, `--listen=${listen}`],
    {
      env: { PATH: process.env.PATH, ...launchOf('worker').env, ...env },
      stdio: ['ignore', 'ignore', 'pipe'],
    },
  );
  const exit = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  onTestFinished(async () => {
    child.kill('SIGTERM');
    await exit;
  });
  return {
    untilLogged: (text) => eventually(() => expect(log).toContain(text)),
    timesLogged: (text) => log.split(text).length - 1,
    untilReady: (isReady) =>
      eventually(async () =>
        expect((await fetch(`http://${listen}/readyz`)).ok, log).toBe(isReady),
      ),
    terminate: () => (child.kill('SIGTERM'), exit),
  };
}

const createTemporalNamespace = (namespace) =>
  temporal.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });

async function deliver() {
  const sent = await distribute(await newNamespace(), {
    targets: to('member-1'),
    resource: configMap(),
  });
  return untilStatus(distributions, sent, { phase: 'Ready' });
}

describe('a second hub in the same Temporal namespace', () => {
  const name = unique('second-hub');
  let env;

  beforeAll(async () => {
    const endpoint = await startControlPlane(folder, name, { runsWorkloads: false });
    const second = KubeClient.to(endpoint);
    await install(second);
    await second.applyManifest(buildRecord(currentBuild));
    second.close();
    env = {
      KUBECONFIG: folder.write(`state/${name}.kubeconfig`, renderKubeconfig(name, endpoint)),
      TEMPORAL_ADDRESS: folder.info.temporal.address,
    };
  });
  afterAll(async () => {
    for (const each of [controllersOf(name), name]) await processes.kill(each);
  });

  test('is refused by its processes and by the doctor, and the first hub works on', async () => {
    const refusal = `is used by another hub, whose namespace kube-system has the UID ${await fetchHubId(hub)}`;
    const second = await start('run', env);
    await second.untilLogged(refusal);
    await second.untilReady(false);
    expect((await runSlipway(['doctor'], { env })).stdout).toMatch(
      new RegExp(`✗ Other hubs .*${refusal}`),
    );
    await deliver();
  });
});

describe('a process', () => {
  beforeAll(() => Promise.all(OWN_PROCESSES.map((name) => processes.kill(name))));
  afterAll(() => Promise.all(OWN_PROCESSES.map((name) => revive(folder, name))));

  test('whose Temporal namespace is missing is not Ready, ends on SIGTERM, and works once the namespace exists', async () => {
    const env = { TEMPORAL_NAMESPACE: unique('late') };
    const [stopped, patient] = [await start('worker', env), await start('worker', env)];
    for (const worker of [stopped, patient]) {
      await worker.untilLogged(`has no namespace ${env.TEMPORAL_NAMESPACE}; create it`);
      await worker.untilReady(false);
    }
    expect(await stopped.terminate()).toEqual([0, null]);
    await createTemporalNamespace(env.TEMPORAL_NAMESPACE);
    await patient.untilReady(true);
  });

  test('is not Ready while its API key is refused, and takes a new one without a restart', async () => {
    const front = await startSecureFront('first');
    const { TEMPORAL_ADDRESS, ...credentials } = front.env;
    const write = (variable, text) => folder.write(`state/credentials/${variable}`, text);
    for (const [variable, text] of Object.entries(credentials)) write(variable, text);
    const env = {
      TEMPORAL_ADDRESS,
      SLIPWAY_TEMPORAL_CREDENTIALS: folder.path('state/credentials'),
    };
    const both = [await start('worker', env), await start('watcher', env)];
    for (const each of both) await each.untilReady(true);

    front.replaceApiKey('second');
    for (const each of both) {
      await each.untilReady(false);
      await each.untilLogged('UNAUTHENTICATED');
    }
    write('TEMPORAL_API_KEY', 'second\n');
    for (const each of both) await each.untilReady(true);
    await deliver();
    for (const each of both) expect(each.timesLogged('credentials have changed')).toBe(1);
  });

  test('is not Ready while the hub refuses it', async () => {
    const worker = await start('worker');
    await worker.untilReady(true);
    const binding = await hub.get(roleBindings, { namespace: 'slipway-system', name: 'slipway' });
    await hub.delete(roleBindings, binding.metadata);
    try {
      await worker.untilReady(false);
    } finally {
      const metadata = omit(binding.metadata, 'uid', 'resourceVersion', 'managedFields');
      await hub.apply(roleBindings, { ...binding, metadata });
    }
    await worker.untilReady(true);
  });

  test('works without search attributes if its Temporal namespace has no room for them', async () => {
    const namespace = unique('full');
    await createTemporalNamespace(namespace);
    const names = Array.from({ length: 10 }, (_, index) => `Theirs${index}`);
    const searchAttributes = Object.fromEntries(names.map((name) => [name, KEYWORD]));
    await eventually(() =>
      temporal.connection.operatorService.addSearchAttributes({ namespace, searchAttributes }),
    );
    const full = connect({ address: folder.info.temporal.address, namespace });
    onTestFinished(() => disconnect(full));

    const slipway = await start('run', { TEMPORAL_NAMESPACE: namespace });
    await slipway.untilLogged('could not register the search attributes');
    await slipway.untilReady(true);
    const run = await full.workflow.getHandle(workflowOf(await deliver())).describe();
    expect(run.type).toBe('distribution');
    expect(await hasSearchAttributes(full)).toBe(false);
  });
});
