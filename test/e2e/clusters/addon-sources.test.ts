// Add-ons that come from charts and from Git. The tests share a team and its cluster, and run in order.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { digest } from '../../../src/common/digest.ts';
import { merged } from '../../../src/common/json.ts';
import { configMaps, namespaced, nodes, secretData, secrets } from '../../../src/kube/builtin.ts';
import { buildCluster, connectToCluster } from '../../support/clusters/built-clusters.ts';
import {
  decide,
  deleteCluster,
  fetchClaimedCluster,
  untilBuilt,
  untilError,
} from '../../support/clusters/claims.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { configMap, distribute, to } from '../../support/delivery/distributions.ts';
import { projectPath } from '../../support/programs.ts';
import { fetchRecordedTexts, placesWith } from '../../support/sandbox/leaks.ts';
import { eventually, hub, untilStatus, withCondition } from '../../support/sandbox/sandbox.ts';
import { startGitServer, startHelmRepository } from '../../support/sources/servers.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const DATABASE_HOST = 'confidential-database-host';
const pools = namespaced('fabric.example.com/v1', 'Pool');
const jobs = namespaced('batch/v1', 'Job');
const chartPath = (name) => projectPath(`test/support/sources/charts/${name}`);

describe('add-ons with a source', { concurrent: false }, () => {
  let charts, git, team, claim, dev, firstKeys, firstHooks;

  const fabric = (helm) => ({
    name: 'fabric',
    targetNamespace: 'fabric',
    source: {
      helm: merged(
        {
          repo: charts.url,
          chart: 'fabric',
          version: '1.0.x',
          values: { podCIDR: '${slipway.podCIDR}', note: '${slipway.labels.site} $${slipway.x}' },
        },
        helm,
      ),
    },
  });
  const vault = (helm) => ({
    name: 'vault',
    targetNamespace: 'vault',
    source: {
      helm: {
        repo: charts.url,
        chart: 'vault',
        valuesFrom: [
          { kind: 'Secret', name: team.namespace, valuesKey: 'host', targetPath: 'database.host' },
        ],
        ...helm,
      },
    },
  });
  const settings = () => ({ name: 'settings', source: { git: { url: git.urlOf('settings') } } });
  const commitSettings = (text) =>
    git.commit('settings', {
      'map.yaml': JSON.stringify(configMap({ text }, { name: 'settings' })),
    });
  const setAddons = (...addons) => team.editAccount({ addons });

  const poolOf = async ({ owner }) =>
    (await owner.get(pools, { namespace: 'fabric', name: 'fabric' })).spec;
  const hooksOf = async ({ owner }, namespace = 'fabric') =>
    Object.fromEntries(
      (await owner.list(jobs, { namespace })).map(({ metadata }) => [metadata.name, metadata.uid]),
    );
  const secretOf = async ({ owner }, name) =>
    (await owner.get(secrets, { namespace: 'vault', name })).data;
  const keysOf = async (cluster) => ({
    password: (await secretOf(cluster, 'vault-auth')).password,
    key: (await secretOf(cluster, 'vault-tls'))['tls.key'],
  });
  const settingsOf = async ({ owner }, name = 'settings') =>
    (await owner.get(configMaps, { namespace: 'default', name }))?.data;

  /** Waits until the cluster has been brought up to date with what `change` did. */
  async function after(change, expected = withCondition('Ready')) {
    const { observedInputs } = (await dev.read()).status;
    await change();
    const changed = expect.not.stringContaining(observedInputs);
    return (await untilStatus(provisionedClusters, dev, { ...expected, observedInputs: changed }))
      .status;
  }

  beforeAll(async () => {
    [charts, git] = await Promise.all([startHelmRepository(), startGitServer()]);
    await charts.publish(chartPath('fabric'), { version: '1.0.0' });
    await charts.publish(chartPath('vault'));
    await commitSettings('first for ${slipway.clusterName}');
    team = await newTeam({ allowedClusterLabels: [{ key: 'site' }] });
  });
  afterAll(async () => {
    await team.cleanUp();
    await Promise.all([charts, git].map((server) => server[Symbol.asyncDispose]()));
  });

  test('a wrong one fails the claim before anything is made', async () => {
    claim = await team.claim({ version: OLD, clusterLabels: { site: 'north' } });
    await setAddons(fabric({ version: '9.x' }));
    await decide(claim, 'Approved');
    await untilError(claim, expect.any(String), /^add-on fabric of CloudAccount .*9\.x/);
    for (const [values, reason, cause] of [
      [{ podCIDR: '' }, expect.any(String), /podCIDR is required/],
      [{ note: '${slipway.labels.rack}' }, 'InvalidAddon', /labels\.rack} has no value/],
      [{ hostNetwork: false }, 'InvalidAddon', /nothing installs a network plugin/],
      [
        { hooks: ['pre-install'] },
        'InvalidAddon',
        /Job fabric\/fabric-pre-install could never start/,
      ],
    ]) {
      await setAddons(fabric({ values }));
      await untilError(claim, reason, cause);
    }
    await setAddons(fabric(), vault(), settings());
    await untilError(claim, 'ReferenceNotFound', /add-on vault .* does not exist/);
    expect(await fetchClaimedCluster(claim)).toBeUndefined();
  });

  test('each cluster gets its own values and keys, and the install hooks but no tests', async () => {
    const labels = { 'slipway.dev/deliverable': 'true' };
    await hub.create(secrets, {
      metadata: { namespace: 'slipway-system', name: team.namespace, labels },
      data: secretData({ host: DATABASE_HOST }),
    });
    let other;
    [dev, other] = await Promise.all([
      untilBuilt(claim).then(connectToCluster),
      buildCluster(team, { clusterName: 'other', version: OLD, clusterLabels: { site: 'south' } }),
    ]);
    expect(await poolOf(dev)).toEqual({
      cidr: expect.stringMatching(/^[\d.]+\/\d+$/),
      note: 'north ${slipway.x}',
      chartVersion: '1.0.0',
      kubeVersion: await dev.owner.version(),
      isUpgrade: false,
      seesJobs: true,
    });
    expect((await poolOf(other)).note).toBe('south ${slipway.x}');
    expect(await settingsOf(dev)).toEqual({ text: 'first for dev' });
    expect(atob((await secretOf(dev, 'vault-auth')).url)).toContain(DATABASE_HOST);
    expect(dev.status.addons[0]).toEqual({ name: 'fabric', version: '1.0.0' });

    [firstKeys, firstHooks] = [await keysOf(dev), await hooksOf(dev)];
    expect(Object.keys(firstHooks)).toEqual(['fabric-post-install']);
    const { password, key } = await keysOf(other);
    expect([password === firstKeys.password, key === firstKeys.key]).toEqual([false, false]);
    await deleteCluster(other);
  });

  test('a retry puts back the same version and keys, runs no hook, and fetches nothing', async () => {
    await charts.publish(chartPath('fabric'), { version: '1.0.1' });
    await commitSettings('second');
    const asked = [charts.requests.length, git.requests.length];
    await dev.owner.delete(secrets, { namespace: 'vault', name: 'vault-tls' });
    await after(dev.retry);
    expect(await keysOf(dev)).toEqual(firstKeys);
    expect(await hooksOf(dev)).toEqual(firstHooks);
    expect(await poolOf(dev)).toMatchObject({ chartVersion: '1.0.0', isUpgrade: false });
    expect(await settingsOf(dev)).toEqual({ text: 'first for dev' });
    expect([charts.requests.length, git.requests.length]).toEqual(asked);
  });

  test('the cluster is upgraded while the repositories are down', async () => {
    await Promise.all([charts.stop(), git.stop()]);
    await dev.update({ updatedVersion: NEW });
    await Promise.all([charts.start(), git.start()]);
    expect(await poolOf(dev)).toMatchObject({ chartVersion: '1.0.0' });
    expect(await keysOf(dev)).toEqual(firstKeys);
  });

  test('a version that cannot be fetched leaves the add-on as it is, and holds up no other', async () => {
    const status = await after(
      () => setAddons(fabric({ version: '9.x' }), vault({ values: { database: { user: 'new' } } })),
      withCondition('Stalled'),
    );
    expect(status.message).toMatch(/^add-on fabric .*9\.x/);
    expect(status.addons[0]).toEqual({ name: 'fabric', version: '1.0.0' });
    expect(atob((await secretOf(dev, 'vault-auth')).url)).toContain(
      `new:${atob(firstKeys.password)}@`,
    );
    expect(await keysOf(dev)).toEqual(firstKeys);
  });

  test('a new version is an upgrade, which a failed hook stops', async () => {
    const upgrade = (values) => setAddons(fabric({ version: '1.0.1', values }), vault());
    await after(
      () => upgrade({ hookCommand: 'exit 1' }),
      withCondition('Stalled', { reason: 'HookFailed' }),
    );
    expect((await poolOf(dev)).chartVersion).toBe('1.0.0');
    await after(() => upgrade({}));
    expect(await poolOf(dev)).toMatchObject({ chartVersion: '1.0.1', isUpgrade: true });
    expect(await hooksOf(dev)).toEqual({ ...firstHooks, 'fabric-pre-upgrade': expect.any(String) });
  });

  test('with its record lost, the cluster keeps its keys and is not taken for a new one', async () => {
    await hub.delete(secrets, { namespace: 'slipway-system', name: `${dev.spec.id}-addons` });
    await after(dev.retry);
    expect(await keysOf(dev)).toEqual(firstKeys);
    expect(await hooksOf(dev)).toMatchObject(firstHooks);
  });

  test('while no node can run Pods, a post-install hook waits for the later add-ons', async () => {
    const taintNodes = async (taints) => {
      for (const { metadata } of await dev.owner.list(nodes)) {
        await dev.owner.patch(nodes, metadata, { spec: { taints } });
      }
    };
    await taintNodes([{ key: 'example.com/agent-not-ready', effect: 'NoSchedule' }]);
    await setAddons(
      fabric({ version: '1.0.1' }),
      vault(),
      { ...fabric({ version: '1.0.1' }), name: 'early', targetNamespace: 'early' },
      { name: 'late', manifest: JSON.stringify(configMap()) },
    );
    await eventually(async () => expect(await settingsOf(dev, 'late')).toBeDefined());
    expect(await hooksOf(dev, 'early')).toEqual({});
    await taintNodes([]);
    await untilStatus(provisionedClusters, dev, {
      addons: [{}, {}, { name: 'early', version: '1.0.1' }],
      phase: 'Ready',
    });
    expect(Object.keys(await hooksOf(dev, 'early'))).toEqual(['early-post-install']);
  });

  test('a Distribution takes one over with its keys, and the account then leaves it alone', async () => {
    const takeOver = async ({ name, targetNamespace, source }) => {
      const distribution = await distribute('slipway-system', {
        targets: to(`dev.${team.namespace}`),
        adoptExisting: true,
        allowSecretsOnClaimedClusters: true,
        targetNamespace,
        source: merged(source, { helm: { releaseName: name } }),
      });
      await untilStatus(distributions, distribution, { phase: 'Ready' });
      return `distribution/slipway-system/${distribution.metadata.name}`;
    };
    const owners = await Promise.all([
      takeOver(fabric({ version: '1.0.1', values: { podCIDR: '10.0.0.0/16', note: 'taken' } })),
      takeOver(vault({ values: { database: { user: 'taken' } } })),
    ]);
    const { addons } = await after(dev.retry);
    expect(addons.map(({ takenOverBy }) => takenOverBy)).toEqual([...owners, undefined]);
    expect((await poolOf(dev)).note).toBe('taken');
    // The Distribution upgrades the release, so it runs no install hook.
    const { 'fabric-post-install': installHook } = { ...firstHooks, ...(await hooksOf(dev)) };
    expect(installHook).toBe(firstHooks['fabric-post-install']);
    expect(atob((await secretOf(dev, 'vault-auth')).url)).toContain('//taken:');
    expect(await keysOf(dev)).toEqual(firstKeys);
  });

  test('no secret value was recorded, and the stored files go with the cluster', async () => {
    const texts = await fetchRecordedTexts(`WorkflowId = "${dev.workflowId}"`);
    expect([...texts.values()].join()).toContain('Fetch add-on vault');
    for (const secret of [DATABASE_HOST, atob(firstKeys.password)]) {
      expect(placesWith(texts, secret)).toEqual([]);
    }
    const labelled = (labelSelector) =>
      hub.list(secrets, { namespace: 'slipway-system', labelSelector });
    const held = `held-by.slipway.dev/${digest(`addons/${dev.spec.id}`)}`;
    expect(await labelled(held)).toHaveLength(2);
    await deleteCluster(dev);
    expect(await labelled(held)).toEqual([]);
    expect(await labelled(`slipway.dev/cluster-id=${dev.spec.id}`)).toEqual([]);
  });
});
