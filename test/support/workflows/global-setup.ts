// Starts one Temporal server, and bundles the workflows once, for all of test/workflows.
import { spawn } from 'node:child_process';
import { globSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { waitFor } from '../../../src/common/wait.ts';
import { freePort } from '../../../src/sandbox/processes/ports.ts';
import { findPrograms } from '../../../src/toolchain/programs.js';
import { connect, disconnect, withDeadline } from '../../../temporal/connection.ts';
import { SEARCH_ATTRIBUTES } from '../../../temporal/contract.ts';
import { projectPath } from '../programs.ts';

const SERVER_SETTINGS = {
  // By default, a timer or a retry that is due within a second waits for the whole second.
  'history.timerProcessorMaxTimeShift': '"5ms"',
  // Tests use the same workflow id one after the other.
  'history.workflowIdReuseMinimalInterval': '"0s"',
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};

export default async function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-workflows-'));
  const address = `127.0.0.1:${await freePort()}`;
  // Each test process has a namespace of its own, so that workflow ids cannot collide.
  const namespaces = Array.from(
    { length: project.config.maxWorkers },
    (_, index) => `process-${index + 1}`,
  );
  const server = await startServer(address, namespaces);
  function teardown() {
    server.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  }
  server.unref();
  process.once('exit', teardown);
  const bundlePath = await writeBundle(folder);
  await untilServing(address, namespaces.at(-1));
  project.provide('workflowServer', { address, bundlePath });
  return teardown;
}

async function startServer(address, namespaces) {
  const { temporal } = await findPrograms(['temporal']);
  const [ip, port] = address.split(':');
  const args = [
    'server',
    'start-dev',
    '--headless',
    `--ip=${ip}`,
    `--port=${port}`,
    ...namespaces.map((name) => `--namespace=${name}`),
    ...Object.values(SEARCH_ATTRIBUTES).map((name) => `--search-attribute=${name}=Keyword`),
    ...Object.entries(SERVER_SETTINGS).map(
      ([key, value]) => `--dynamic-config-value=${key}=${value}`,
    ),
  ];
  return spawn(temporal, args, { stdio: 'ignore', env: { GOGC: '400' } });
}

async function untilServing(address, namespace) {
  const temporal = connect({ address, namespace });
  const isServing = () =>
    withDeadline(temporal, () => temporal.workflow.count()).then(
      () => true,
      () => false,
    );
  await waitFor(isServing, {
    timeoutMs: 120_000,
    intervalMs: 100,
    onTimeout: () => new Error(`Temporal does not answer at ${address}`),
  }).finally(() => disconnect(temporal));
}

async function writeBundle(folder) {
  const modules = [
    projectPath('workflows/index.ts'),
    ...globSync(projectPath('test/workflows/**/*.workflow.ts')),
  ];
  // The bundler looks for the SDK beside its entry point.
  symlinkSync(projectPath('node_modules'), join(folder, 'node_modules'));
  const workflowsPath = join(folder, 'workflows.js');
  writeFileSync(
    workflowsPath,
    modules.map((path) => `export * from ${JSON.stringify(path)};\n`).join(''),
  );
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    preloadModules: [workflowsPath],
    workflowInterceptorModules: [projectPath('test/support/workflows/interceptors.ts')],
    logger: new DefaultLogger('ERROR'),
  });
  const bundlePath = join(folder, 'bundle.js');
  writeFileSync(bundlePath, code);
  return bundlePath;
}
