// Two builds run side by side, as in a rolling update. Each test builds on the one before.
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { buildRecord } from '../../../src/install/build-record.ts';
import { freePort } from '../../../src/sandbox/processes/ports.ts';
import { LOOK_AGAIN, queuesOf, workflowIdOf } from '../../../temporal/contract.ts';
import { createDistribution, on, removeDeliveries } from '../../support/delivery/deliveries.ts';
import { configMap } from '../../support/delivery/distributions.ts';
import { projectPath, runSlipway } from '../../support/programs.ts';
import { fetchTerminationReason } from '../../support/sandbox/runs.ts';
import {
  currentBuild,
  eventually,
  folder,
  hub,
  launchOf,
  processes,
  slipway,
  temporal,
  unique,
  untilRun,
} from '../../support/sandbox/sandbox.ts';

const NEXT = 'next';
let nextEndpoint, release, soakingSince, ofOtherCode;

/** Of the sandbox's worker and watcher, and of the next build. */
const untilReadiness = (...expected) =>
  eventually(async () => {
    const endpoints = [folder.info.endpoints.worker, folder.info.endpoints.watcher, nextEndpoint];
    const answers = await Promise.all(endpoints.map((endpoint) => fetch(`${endpoint}/readyz`)));
    expect(answers.map(({ ok }) => ok)).toEqual(expected);
  });

async function installBuild(build) {
  const env = { KUBECONFIG: folder.hubKubeconfig, SLIPWAY_BUILD: build };
  expect((await runSlipway(['install'], { env })).stdout).toContain(
    `Build ${build} is now current`,
  );
}

const hasTimer = async (handle) =>
  (await handle.fetchHistory()).events.some((event) => event.timerStartedEventAttributes);

/** Waits until a worker of `build` has taken up the release's soak, and returns that run. */
const untilSoakingIn = (build) =>
  eventually(async () => {
    const run = await untilRun(release.workflowId, 'RUNNING');
    expect(run.taskQueue).toBe(queuesOf(build).lifecycles);
    expect(await hasTimer(temporal.workflow.getHandle(run.workflowId, run.runId))).toBe(true);
    return run;
  });

async function startRun(type, workflowId, taskQueue) {
  const handle = await temporal.workflow.start(type, { workflowId, taskQueue });
  onTestFinished(() => handle.terminate().catch(() => undefined));
  return { workflowId, runId: handle.firstExecutionRunId };
}

describe('two builds side by side', () => {
  beforeAll(async () => {
    const listen = `127.0.0.1:${await freePort()}`;
    nextEndpoint = `http://${listen}`;
    const { command, env } = launchOf('worker');
    await processes.start(NEXT, {
      command,
      args: [projectPath('bin/slipway.js'), 'run', `--listen=${listen}`],
      env: { ...env, SLIPWAY_BUILD: NEXT },
    });
    release = await createDistribution({ resource: configMap({ v: '1' }), rollout: {} });
    await release.until({ rollout: { phase: 'Complete' } });
    await release.edit({
      resource: configMap({ v: '2' }),
      rollout: { stages: [{ name: 'canary', clusters: on('member-1'), soakSeconds: 3600 }] },
    });
    ({ soakingSince } = (await release.until({ rollout: { step: 'Soaking' } })).status.rollout);
  });

  afterAll(async () => {
    await processes.kill(NEXT);
    await hub.applyManifest(buildRecord(currentBuild));
    await removeDeliveries();
  });

  test('a build that is not installed is not ready', async () => {
    await eventually(() => expect(processes.log(NEXT)).toContain('standing down'));
    await untilReadiness(true, true, false);
  });

  test('a newly installed build restarts the open runs, and the previous build stops working', async () => {
    const before = await untilSoakingIn(currentBuild);
    await installBuild(NEXT);
    await untilReadiness(false, false, true);
    await untilSoakingIn(NEXT);
    expect(await fetchTerminationReason(before)).toContain(
      `belongs to Slipway build ${currentBuild}, and build ${NEXT} is now installed`,
    );
    expect((await release.read()).status.rollout).toMatchObject({ step: 'Soaking', soakingSince });
  });

  test('the doctor reports a recorded build that no worker runs', async () => {
    await hub.applyManifest(buildRecord('absent'));
    await untilReadiness(false, false, false);
    expect((await slipway('doctor')).stdout).toMatch(
      /✗ Build .*records build absent, which no worker runs, and this command is build \d/,
    );
  });

  test('different workflow code can start a run on the queue of a build that is not installed', async () => {
    Runtime.install({ logger: new DefaultLogger('ERROR') });
    const connection = await NativeConnection.connect({ address: folder.info.temporal.address });
    const taskQueue = queuesOf(currentBuild).lifecycles;
    const workflowsPath = projectPath('test/e2e/install/other-build.workflow.ts');
    const worker = await Worker.create({
      connection,
      taskQueue,
      workflowsPath,
      maxCachedWorkflows: 0,
    });
    const subject = { kind: 'Distribution', namespace: 'default', name: unique('other') };
    ofOtherCode = await temporal.workflow.start('distribution', {
      workflowId: workflowIdOf(subject),
      taskQueue,
      args: [subject],
    });
    await worker.runUntil(eventually(async () => expect(await hasTimer(ofOtherCode)).toBe(true)));
    await connection.close();
  });

  test('after a rollback the previous processes work again', async () => {
    await installBuild(currentBuild);
    await untilReadiness(true, true, false);
    await untilSoakingIn(currentBuild);
    expect((await release.read()).status.rollout).toMatchObject({ step: 'Soaking', soakingSince });
    await release.run('rollout skip');
    await release.until({ phase: 'Ready', rollout: { revision: 2, phase: 'Complete' } });
  });

  test('a run that cannot be replayed fails, so that it does not block its object', async () => {
    await ofOtherCode.signal(LOOK_AGAIN);
    await untilRun(ofOtherCode.workflowId, 'FAILED');
  });

  test("a run that another build starts later is ended even if its object is gone, and another application's run is not", async () => {
    const unrelated = await startRun('order', unique('order'), 'slipway-of-someone-else');
    const late = await Promise.all(
      [queuesOf(NEXT).lifecycles, 'slipway'].map((queue) =>
        startRun('distribution', `distribution/default/${unique('gone')}`, queue),
      ),
    );
    for (const run of late) {
      await untilRun(run.workflowId, 'COMPLETED');
      expect(await fetchTerminationReason(run)).toContain('is now installed');
    }
    await untilRun(unrelated.workflowId, 'RUNNING');
  });
});
