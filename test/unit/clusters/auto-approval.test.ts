import { describe, expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { planClaim, readPlanInputs } from '../../../src/clusters/claims/claim-plan.ts';
import { checkUpdate } from '../../../src/clusters/update-claims/check.ts';
import { toUpdateClaimInputs } from '../../../src/clusters/update-claims/inputs.ts';
import { observeUpdate } from '../../../src/clusters/update-claims/observed-state.ts';
import {
  accountOn,
  claimOn,
  clusterOf,
  hubWith,
  machineTemplate,
  NAMESPACE,
  SHARED,
} from '../providers/claims.ts';

const limited = (provider, autoApproveSize, more) =>
  accountOn(provider, {
    limits: [{ namespaces: ['*'], machines: 20, autoApprove: true, autoApproveSize }],
    ...more,
  });

const image = (more) => ({ volumeType: 'image', ...more });
const blank = (volumeSize) => ({ volumeType: 'storageClass', storageClass: 'fast', volumeSize });
const DEFAULT_TEMPLATE = machineTemplate(SHARED, { volumes: [image({ volumeSize: '40Gi' })] });

/** A claim that asks for a size, and the objects that it needs. On Harvester, the size is the workers'. */
const ASKING = {
  AWS: (providerAwsSpec) => [claimOn('AWS', { providerAwsSpec })],
  vSphere: (block) => [
    claimOn('vSphere', { providerVsphereSpec: { vcenterKcpIp: '192.0.2.10', ...block } }),
  ],
  Harvester: (machine, field = 'workerTemplate') => [
    claimOn('Harvester', { providerHarvesterSpec: { [field]: 'own' } }),
    DEFAULT_TEMPLATE,
    machineTemplate({ namespace: NAMESPACE, name: 'own' }, machine),
  ],
};

const plan = (account, [claim, ...objects]) =>
  planClaim(claim, hubWith(account, ...objects), platforms);
const decide = async (provider, asked, allowed) =>
  (await plan(limited(provider, allowed), ASKING[provider](asked))).autoApproval;
const waitsBecause = (text) => ({ isGranted: false, oversize: expect.stringContaining(text) });

describe('a claim', () => {
  test.for([
    ['AWS', {}],
    ['AWS', { masterType: 't3.medium', workerType: '', workerDiskSize: 8 }],
    [
      'AWS',
      { masterType: 'm5.large', workerType: 'c5.large', masterDiskSize: 1024 },
      { instanceTypes: ['m5.large', 'c5.large'], disk: '1Ti' },
    ],
    ['vSphere', {}],
    ['vSphere', { vcenterTemplate: 'node-1.33', vcenterMemSize: 2048 }],
    [
      'vSphere',
      { vcenterCpuNum: 8, vcenterMemSize: 16_384, vcenterDiskSize: 100 },
      { cpus: 8, memory: '16Gi', disk: '100Gi' },
    ],
    ['Harvester', {}],
    [
      'Harvester',
      { cpu: 1, volumes: [image({ imageName: 'ours', volumeSize: '30Gi' }), blank('10Gi')] },
    ],
    [
      'Harvester',
      { cpu: 8, memory: '16384Mi', volumes: [image(), blank('100Gi')] },
      { cpus: 8, memory: '16Gi', disk: '100Gi' },
    ],
  ])('on %s for %j approves itself', async ([provider, asked, allowed]) => {
    expect(await decide(provider, asked, allowed)).toEqual({ isGranted: true });
  });

  test.for([
    [
      'AWS',
      { masterType: 'p4d.24xlarge' },
      'master has the type p4d.24xlarge (allowed: t3.medium)',
    ],
    ['AWS', { workerType: 't3.large' }, 'worker has the type t3.large (allowed: t3.medium)'],
    ['AWS', { masterDiskSize: 21 }, 'master has 21Gi of disk (allowed: up to 20Gi)'],
    ['AWS', { workerDiskSize: 16_000 }, 'worker has 16000Gi of disk (allowed: up to 20Gi)'],
    ['AWS', {}, 'the type t3.medium (allowed: t3.small)', { instanceTypes: ['t3.small'] }],
    ['AWS', {}, 'the type t3.medium (allowed: none)', { instanceTypes: [] }],
    ['AWS', { workerType: 't3.large' }, 'the type t3.large', { disk: '1Ti' }],
    ['vSphere', { vcenterCpuNum: 3 }, 'master has 3 CPUs (allowed: up to 2)'],
    ['vSphere', { vcenterMemSize: 4097 }, 'worker has 4097Mi of memory (allowed: up to 4Gi)'],
    [
      'vSphere',
      { vcenterDiskSize: 101 },
      '101Gi of disk (allowed: up to 100Gi)',
      { disk: '100Gi' },
    ],
    ['vSphere', { vcenterTemplate: 'vast' }, 'unknown size from template vast', { disk: '1Ti' }],
    ['Harvester', { cpu: 3 }, 'worker has 3 CPUs (allowed: up to 2)'],
    ['Harvester', { memory: '1Ti' }, '1Ti of memory (allowed: up to 4Gi)'],
    [
      'Harvester',
      { volumes: [image({ volumeSize: '30Gi' }), blank('10Gi'), blank(2 ** 30)] },
      '41Gi of disk (allowed: up to 40Gi)',
    ],
    ['Harvester', { volumes: [image({ imageName: 'vast' })] }, 'unknown size from image vast'],
    ['Harvester', { volumes: [image(), image()] }, "a further copy of the account's image"],
  ])('on %s for %j waits for a person: %s', async ([provider, asked, text, allowed]) => {
    expect(await decide(provider, asked, allowed)).toEqual(waitsBecause(text));
  });

  test("on Harvester is measured by its masters' template too", async () => {
    const request = ASKING.Harvester({ cpu: 64 }, 'masterTemplate');
    expect((await plan(limited('Harvester'), request)).autoApproval).toEqual(
      waitsBecause('each master has 64 CPUs'),
    );
  });

  test("on Harvester approves itself with the account's templates, whatever they hold", async () => {
    const volumes = [image({ imageName: 'unlisted' }), image(), blank('2Ti')];
    const request = [claimOn('Harvester'), machineTemplate(SHARED, { cpu: 64, volumes })];
    expect((await plan(limited('Harvester'), request)).autoApproval).toEqual({ isGranted: true });
  });

  test('on Harvester waits if the account has neither a size nor a default template', async () => {
    const harvester = { clusterTemplate: 'shared', masterTemplate: 'shared' };
    const account = limited('Harvester', undefined, { harvester });
    expect((await plan(account, ASKING.Harvester({}))).autoApproval).toEqual(
      waitsBecause('each worker has 2 CPUs (allowed: none)'),
    );
  });

  test('is told nothing about sizes where nothing is approved automatically', async () => {
    const request = ASKING.AWS({ workerType: 'p4d.24xlarge' });
    expect((await plan(accountOn('AWS'), request)).autoApproval).toEqual({ isGranted: false });
  });

  test("with templates of its own is woken when the account's default grows", async () => {
    const own = { masterTemplate: 'own', workerTemplate: 'own' };
    const claim = claimOn('Harvester', { providerHarvesterSpec: own });
    const inputsWith = (cpu) =>
      readPlanInputs(
        claim,
        hubWith(limited('Harvester'), machineTemplate(SHARED, { cpu })),
        platforms,
      );
    expect(await inputsWith(8)).not.toBe(await inputsWith(2));
  });
});

describe('an update claim', () => {
  /** Observes an update of a cluster with three masters and two workers, which a person approved. */
  async function observe(provider, asked, change, { reached, objects = [] } = {}) {
    const account = limited(provider);
    const request = ASKING[provider](asked);
    const { spec } = await plan(account, request);
    const cluster = clusterOf('dev', { ...spec, workerNum: 2, ...reached });
    cluster.metadata.annotations = { 'slipway.dev/image-versions': '{"vast":"v1.33.4"}' };
    const claim = { metadata: { namespace: NAMESPACE }, spec: { clusterName: 'dev', ...change } };
    const hub = hubWith(account, cluster, ...request.slice(1), ...objects);
    return [claim, await observeUpdate(claim, hub, platforms)];
  }
  const check = async (...args) => checkUpdate(...(await observe(...args)));

  test.for([
    ['AWS', { workerType: 'p4d.24xlarge' }, { updatedWorkerNum: 3 }, 'worker has the type p4d'],
    ['AWS', { masterDiskSize: 900 }, { updatedMasterNum: 5 }, 'master has 900Gi of disk'],
    ['AWS', { workerDiskSize: 900 }, { updatedMasterNum: 1, updatedWorkerNum: 3 }, '900Gi'],
    ['vSphere', { vcenterCpuNum: 64 }, { updatedWorkerNum: 3 }, 'worker has 64 CPUs'],
    ['vSphere', { vcenterTemplate: 'vast' }, { updatedMasterNum: 5 }, 'template vast'],
    ['Harvester', { memory: '1Ti' }, { updatedWorkerNum: 3 }, 'worker has 1Ti of memory'],
  ])(
    'on %s that adds machines of %j by %j waits for a person',
    async ([provider, asked, change, text]) => {
      const result = await check(provider, asked, change);
      expect(result).toMatchObject({
        canAutoApprove: false,
        oversize: expect.stringContaining(text),
      });
      expect(result.problem).toBeUndefined();
    },
  );

  test.for([
    { updatedWorkerNum: 1 },
    { updatedWorkerNum: 2, updatedMasterNum: 5 },
    { updatedVersion: 'v1.34.3' },
  ])('for %j approves itself, because it adds none of the large workers', async (change) => {
    expect((await check('AWS', { workerType: 'p4d.24xlarge' }, change)).canAutoApprove).toBe(true);
  });

  test("approves itself once an upgrade has left the claim's own template behind", async () => {
    const options = { reached: { version: 'v1.34.3' } };
    const result = await check(
      'vSphere',
      { vcenterTemplate: 'vast' },
      { updatedWorkerNum: 3 },
      options,
    );
    expect(result.canAutoApprove).toBe(true);
  });

  test("is woken when the account's default template grows", async () => {
    const inputsWith = async (cpu) => {
      const objects = [machineTemplate(SHARED, { cpu })];
      return toUpdateClaimInputs(
        ...(await observe('Harvester', { cpu: 8 }, { updatedWorkerNum: 3 }, { objects })),
      );
    };
    expect(await inputsWith(8)).not.toEqual(await inputsWith(2));
  });
});

test.for([
  ['AWS', { cpus: 4 }],
  ['AWS', { memory: '8Gi' }],
  ['Harvester', { instanceTypes: ['large'] }],
])('an account on %s refuses the size %j, which would limit nothing', ([provider, size]) => {
  const { spec } = limited(provider);
  const limits = [{ ...spec.limits[0], autoApproveSize: size }];
  expect(() => cloudAccounts.schema.parse({ spec: { ...spec, limits } })).toThrow(
    /use instanceTypes on AWS/,
  );
});
