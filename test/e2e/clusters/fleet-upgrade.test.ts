import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { applications } from '../../../src/api/application.ts';
import { fleetUpgrades } from '../../../src/api/fleet-upgrade.ts';
import { toYaml } from '../../../src/kube/yaml.ts';
import { buildCluster, newImage } from '../../support/clusters/built-clusters.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import {
  folder,
  hub,
  slipway,
  slipwayOk,
  untilStatus,
  userWithRole,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const NAMES = ['canary', 'east'];
let team, built, manifest, name;

const member = (cluster) => `${cluster}.${team.namespace}`;
const until = (expected) => untilStatus(fleetUpgrades, manifest, expected, 220_000);
const edit = (spec) => hub.patch(fleetUpgrades, { name }, { spec });
const asked = () => Promise.all(built.map(async (cluster) => (await cluster.read()).spec.version));

/** An Application on the canary, which is healthy unless its image is broken. */
const deploy = (application, tag) =>
  hub.apply(applications, {
    metadata: { namespace: team.namespace, name: application },
    spec: {
      environment: 'test',
      regions: [team.namespace],
      placement: { clusters: { names: [member('canary')] } },
      template: {
        apiVersion: 'v1',
        kind: 'Pod',
        spec: { containers: [{ name: 'main', image: `example.invalid/app:${tag}` }] },
      },
    },
  });

// The tests follow one FleetUpgrade, and run in order.
describe('a FleetUpgrade of two clusters', () => {
  beforeAll(async () => {
    team = await newTeam();
    name = team.namespace;
    await team.editAccount({ registration: { region: name } });
    built = await Promise.all(
      NAMES.map((clusterName) => buildCluster(team, { clusterName, version: OLD })),
    );
    manifest = {
      apiVersion: fleetUpgrades.apiVersion,
      kind: fleetUpgrades.kind,
      metadata: { name },
      spec: {
        version: NEW,
        clusters: { regions: [name] },
        stages: [
          { name: 'canary', clusters: { names: [member('canary')] }, soakSeconds: 3600 },
          { name: 'fleet', maxConcurrent: 1, requireApproval: true },
        ],
      },
    };
  });

  afterAll(async () => {
    await hub.delete(fleetUpgrades, { name });
    for (const { metadata } of await hub.list(applications, { namespace: name })) {
      await hub.delete(applications, metadata);
    }
    await team.cleanUp();
  });

  test('"slipway upgrade plan" prints what would happen, and what could not', async () => {
    const file = folder.write(`state/${name}.yaml`, toYaml(manifest));
    expect(await slipwayOk('upgrade', 'plan', '-f', file)).toMatch(
      /Stage canary: 1 at a time, then a soak of 60 minutes\n +canary\S+ +v1.33.4 → v1.34.3, replacing 2 machines\n\nStage fleet: after approval/,
    );
    expect(await slipway('upgrade', 'plan', '-f', file, '--to', 'v1.35.0')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/It would not start.*no image for v1.35.0/),
    });
  });

  test('a version with no image starts nothing', async () => {
    await hub.applyManifest({ ...manifest, spec: { ...manifest.spec, version: 'v1.35.0' } });
    await until(withReadyReason('ImageNotFound'));
    expect(await asked()).toEqual([OLD, OLD]);
  });

  test('a first stage that fails stops the upgrade, even after its cluster has recovered', async () => {
    await untilStatus(applications, await deploy('doomed', 'broken'), {
      copies: [{ health: expect.not.stringMatching('Healthy') }],
    });
    const { images } = team.account.spec;
    await team.editAccount({
      images: [{ version: NEW, id: await newImage('v1.34.1') }, ...images],
    });
    await edit({ version: NEW });
    await until({
      phase: 'Failed',
      stage: 'canary',
      ...withReadyReason('UpgradeFailed', 'its kubelet is v1.34.1'),
    });
    expect(await slipwayOk('status', `fleetupgrade/${name}`)).toMatch(
      /canary +canary\S+ +Failed +v1.33.4 [^]*fleet +east\S+ +Waiting/,
    );

    await team.editAccount({ images });
    await built[0].expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
    await until({ phase: 'Failed' });
    expect(await asked()).toEqual([NEW, OLD]);
  });

  test('after a retry the stage soaks, and fails for an Application that has become unhealthy, but not for one that was so before', async () => {
    await slipwayOk('retry', `fleetupgrade/${name}`);
    await until({ phase: 'Progressing', stage: 'canary', step: 'Soaking' });
    const { metadata } = await deploy('shop', 'broken');
    await until(withReadyReason('Upgrading', `Application ${name}/shop is not healthy`));
    await edit({ progressDeadlineSeconds: 2 });
    await until(withReadyReason('UpgradeFailed', `Application ${name}/shop is not healthy`));
    await hub.delete(applications, metadata);
    await edit({ progressDeadlineSeconds: 600 });
    await until({ step: 'Soaking' });
  });

  test('a soak can be skipped, and an approval cannot', async () => {
    expect(await slipwayOk('upgrade', 'skip', name)).toContain('without the soak of stage canary');
    await until({ passed: ['canary'], stage: 'fleet', step: 'AwaitingApproval' });
    expect((await slipway('upgrade', 'skip', name)).stderr).toContain('cannot be skipped');
    const { kubeconfig } = await userWithRole('slipway-requester', name);
    expect(
      (await slipway('approve', `fleetupgrade/${name}`, '--kubeconfig', kubeconfig)).status,
    ).toBe(1);
    expect(await asked()).toEqual([NEW, OLD]);
  });

  test('once it is approved and resumed, the last stage is upgraded and the upgrade is complete', async () => {
    const release = Promise.withResolvers();
    const launching = new Promise(
      (reached) =>
        void team.gate.next(
          'RunInstances',
          async (forward) => (reached(), await release.promise, forward()),
        ),
    );
    await slipwayOk('upgrade', 'pause', name);
    await until(withReadyReason('Paused'));
    await slipwayOk('approve', `fleetupgrade/${name}`);
    await slipwayOk('upgrade', 'resume', name);
    await launching;
    expect(await slipwayOk('status', `fleetupgrade/${name}`)).toMatch(
      /east\S+ +Upgrading +v1.33.4 +Upgrading to v1.34.3, 2 machines to go/,
    );
    release.resolve();
    await until({ phase: 'Complete', passed: ['canary', 'fleet'], ...withReadyReason('Upgraded') });
    await built[1].expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
  });
});
