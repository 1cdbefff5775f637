// Helm's meaning in a member. The objects come from inline YAML here, and the release is put beside them.
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { fetchIsInstalled } from '../../../activities/delivery/helm/installed.ts';
import { runHooksToEnd } from '../../../activities/delivery/helm/run-hooks.ts';
import { MemberTries } from '../../../activities/delivery/sync/member-tries.ts';
import { hooksAt, isDeletedBy } from '../../../src/delivery/sources/helm/hooks.ts';
import { ApiError, UnreachableError } from '../../../src/kube/errors.ts';
import { hook, runJobs } from '../../support/delivery/hooks.ts';
import { ADMIN, listOf, memoryFleet, to } from '../../support/delivery/memory-fleet.ts';

/** By the Distribution's name: `{ release, stored, revision, test, isRolledBack }`. */
const charts = new Map();

function withChart(scope) {
  const { object } = scope;
  const chart = charts.get(object.metadata.name);
  if (!chart) return scope;
  const spec = { ...object.spec, ...(chart.test && { source: { helm: { test: true } } }) };
  const history = [{ revision: 2, outcome: 'Failed' }];
  const rollout = chart.isRolledBack ? { phase: 'RollingBack', history } : undefined;
  return {
    ...scope,
    object: { ...object, spec, status: { ...object.status, rollout } },
    assignmentOf(name) {
      const { copy, ...rest } = scope.assignmentOf(name);
      return { ...rest, copy: { ...copy, revision: chart.revision }, helmRelease: chart.release };
    },
    fetchStoredReleases: async () => chart.stored,
  };
}

beforeEach(() => {
  for (const method of ['quickly', 'patiently']) {
    const original = MemberTries.prototype[method];
    vi.spyOn(MemberTries.prototype, method).mockImplementation(function (attempt, ...rest) {
      return original.call(this, { ...attempt, scope: withChart(attempt.scope) }, ...rest);
    });
  }
});

afterEach(() => {
  charts.clear();
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const EVENTS = ['install', 'upgrade', 'rollback', 'delete'].flatMap((operation) => [
  `pre-${operation}`,
  `post-${operation}`,
]);
const ALL_HOOKS = EVENTS.map((event) => hook(event, event));
const RECORD = 'configmaps/shop/slipway.release.web';
const KEY = { name: 'web', namespace: 'shop' };

const deployment = (version) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'app', namespace: 'shop' },
  spec: { replicas: 1, template: { spec: { containers: [{ image: `app:${version}` }] } } },
});

async function setUp({ id = `${ADMIN}/web`, fleet: shared, hooks: usual = ALL_HOOKS } = {}) {
  const fleet = shared ?? (await memoryFleet(['a']));
  const member = fleet.members.a;
  const jobs = (fleet.jobs ??= runJobs(member));
  const name = id.split('/')[1];

  /** Each reading of the clock moves it on, so that a try soon stops waiting for a hook. */
  const impatiently = async (work) => {
    let now = Date.now();
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now += 1000));
    return work().finally(() => clock.mockRestore());
  };
  function edit(version, { hooks = usual, release: other, extra = [], spec, ...options } = {}) {
    const release =
      other === null
        ? undefined
        : { ...KEY, id: `v${version}`, hooks, timeoutSeconds: 300, ...other };
    const stored = [release ?? [], charts.get(name)?.stored ?? []].flat();
    charts.set(name, { release, stored, ...options });
    const resource = listOf(deployment(version), ...extra);
    return fleet.edit(id, { targets: to('a'), resource, ...spec });
  }
  const pass = async () => (await fleet.pass(id))?.copies[0];
  return {
    fleet,
    member,
    jobs,
    edit,
    pass,
    deliver: (...args) => edit(...args).then(pass),
    briefPass: () => impatiently(pass),
    retry: (value = 'now') => fleet.annotate(id, { 'slipway.dev/retry': value }).then(pass),
    remove: () => fleet.remove(id).then(pass),
    retryMember: (...reported) => impatiently(() => fleet.retry(id, 'a', ...reported)),
    left: () =>
      [...member.objects.keys()]
        .map(String)
        .filter((key) => !key.startsWith('namespaces/'))
        .sort(),
    isInstalled: (adopts = false) => fetchIsInstalled(member.client, KEY, { adopts }),
  };
}

describe('the order of hooks', () => {
  test('is by weight, then by name, then as Helm printed them', () => {
    const hooks = [
      hook('b', 'pre-install', { kind: 'Secret' }),
      hook('b', 'post-install, Pre-Install'),
      hook('a', 'pre-install', { weight: 'first' }),
      hook('c', 'pre-install', { weight: 10 }),
      hook('d', 'pre-install', { weight: 9 }),
      hook('e', 'pre-install', { weight: -1 }),
      hook('f', 'pre-upgrade'),
    ];
    const order = hooksAt('pre-install', hooks).map(
      ({ kind, metadata }) => kind[0] + metadata.name,
    );
    expect(order).toEqual(['Je', 'Ja', 'Sb', 'Jb', 'Jd', 'Jc']);
  });
});

test.each([
  ['Job', undefined, 'before-hook-creation', true],
  ['Job', undefined, 'hook-succeeded', false],
  ['Job', 'hook-failed, hook-succeeded', 'hook-succeeded', true],
  ['Secret', 'hook-succeeded', 'before-hook-creation', false],
  ['PersistentVolumeClaim', undefined, 'before-hook-creation', false],
  ['PersistentVolumeClaim', 'hook-succeeded', 'hook-succeeded', true],
  ['Namespace', 'hook-succeeded', 'hook-succeeded', false],
])('a %s with the policy %s is deleted by %s: %s', (kind, policy, moment, expected) => {
  expect(isDeletedBy(moment, hook('x', 'pre-install', { kind, policy }))).toBe(expected);
});

describe('a release', () => {
  test('runs the hooks of an install, an upgrade, a rollback and a deletion, each once', async () => {
    const { deliver, pass, retry, remove, jobs, member, left, isInstalled } = await setUp();
    expect(await isInstalled()).toBe(false);
    await deliver(1);
    expect(jobs.take()).toEqual(['pre-install', 'app', 'post-install']);
    expect(await isInstalled()).toBe(true);

    member.objects.delete('deployments/shop/app');
    member.objects.delete('jobs/shop/pre-install');
    await pass();
    await retry();
    expect(jobs.take()).toEqual(['app']);

    await deliver(2);
    expect(jobs.take()).toEqual(['pre-upgrade', 'app', 'post-upgrade']);
    await deliver(1, { isRolledBack: true });
    expect(jobs.take()).toEqual(['pre-rollback', 'app', 'post-rollback']);

    const deleted = [];
    member.onDelete = ({ kind }) => kind === 'Deployment' && deleted.push(...jobs.take());
    await remove();
    expect([deleted, jobs.take(), left()]).toEqual([['pre-delete'], ['post-delete'], []]);
  });

  test('runs no hook twice, whichever request is the last of a worker', async () => {
    const policy = 'before-hook-creation,hook-succeeded';
    const hooks = [
      hook('account', 'pre-install,post-install', { kind: 'ServiceAccount', policy }),
      hook('first', 'pre-install', { policy, spec: { ttlSecondsAfterFinished: 0 } }),
      hook('second', 'pre-install', { policy }),
      hook('third', 'post-install', { policy }),
    ];
    for (let last = 1, wasCut = true; wasCut; last++) {
      charts.clear();
      const { fleet, member, jobs, edit, pass, left } = await setUp({ hooks });
      await edit(1);
      let count = 0;
      const cut = () => {
        if (count >= last) throw new ApiError(503, {});
      };
      member.onRequest = async () => cut();
      member.onAnswer = () => {
        jobs.settle();
        count++;
        cut();
      };
      await fleet.sync(`${ADMIN}/web`);
      wasCut = count >= last;
      count = -Infinity;
      fleet.restartWorker();

      expect(await pass()).toMatchObject({ reason: 'ResourceReady' });
      expect(jobs.take()).toEqual(['account', 'first', 'second', 'app', 'account', 'third']);
      expect(left()).toEqual([RECORD, 'deployments/shop/app']);
    }
  });

  test('without hooks costs one read and one write for a revision', async () => {
    const { deliver, member } = await setUp({ hooks: [] });
    await deliver(1);
    const requests = [];
    member.onRequest = async ({ method, path }) => {
      if (!path.includes('deployments')) requests.push(`${method} ${path.split('/').at(-1)}`);
    };
    await deliver(2);
    expect(requests).toEqual(['GET slipway.release.web', 'PATCH slipway.release.web']);
  });

  test('has its CRDs before its first hook, and keeps them', async () => {
    const crd = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: { group: 'example.com', names: { kind: 'Widget' } },
    };
    const { deliver, remove, jobs, left } = await setUp();
    jobs.fates['pre-install'] = 'fails';
    await deliver(1, { extra: [crd] });
    const stored = 'customresourcedefinitions//widgets.example.com';
    expect(left()).toEqual([RECORD, stored, 'jobs/shop/pre-install']);
    await remove();
    expect([jobs.take(), left()]).toEqual([['pre-install'], [stored]]);
  });

  test('that the member would refuse runs no hook', async () => {
    const { deliver, member, jobs } = await setUp();
    await deliver(1);
    jobs.take();
    member.onRequest = async ({ method, path }) => {
      if (method !== 'PATCH' || !path.includes('deployments')) return;
      throw new ApiError(403, { message: 'a policy forbids it' });
    };
    expect(await deliver(2)).toMatchObject({ reason: 'ResourceRefused' });
    member.onRequest = async () => {};
    await deliver(1, { isRolledBack: true });
    expect(jobs.take()).toEqual([]);
  });

  test('whose record was deleted is not installed again', async () => {
    const { deliver, retry, member, jobs } = await setUp();
    await deliver(1);
    jobs.take();
    member.objects.delete(RECORD);
    await retry();
    expect([jobs.take(), member.objects.has(RECORD)]).toEqual([[], true]);
    member.objects.delete(RECORD);
    await deliver(2);
    expect(jobs.take()).toEqual(['pre-upgrade', 'app', 'post-upgrade']);
  });

  test.each([
    ['Repair', ['pre-install', 'app', 'post-install'], []],
    ['Report', [], ['pre-install', 'app', 'post-install']],
  ])(
    'whose namespace was deleted is installed again, with driftPolicy %s',
    async (driftPolicy, atOnce, onRetry) => {
      const { deliver, pass, retry, member, jobs, left } = await setUp();
      await deliver(1, { spec: { driftPolicy } });
      jobs.take();
      for (const key of left()) member.objects.delete(key);
      await pass();
      expect(jobs.take()).toEqual(atOnce);
      await retry();
      expect(jobs.take()).toEqual(onRetry);
    },
  );

  test.each([
    ['catches up with the last good revision', 1, 3, 'upgrade'],
    ['gets other values from its labels', 3, 3, 'upgrade'],
    ['returns from a failed revision to a later one', 2, 3, 'rollback'],
    ['returns to an earlier revision', 3, 1, 'rollback'],
  ])('on a cluster that %s during a rollback', async (_name, from, revision, operation) => {
    const { deliver, jobs } = await setUp();
    await deliver(1, { revision: from });
    jobs.take();
    await deliver(2, { revision, isRolledBack: true });
    expect(jobs.take()).toEqual([`pre-${operation}`, 'app', `post-${operation}`]);
  });

  test('names a record that cannot be read', async () => {
    const { deliver, member } = await setUp();
    await deliver(1);
    member.objects.get(RECORD).data.release = '{';
    const { reason, message } = await deliver(2);
    expect(reason).toBe('DamagedRecord');
    expect(message).toContain('ConfigMap shop/slipway.release.web');
  });
});

describe('a hook that fails', () => {
  test('is named, stops the release, and runs again only on a retry', async () => {
    const { deliver, pass, retry, jobs } = await setUp();
    await deliver(1);
    jobs.take();
    jobs.fates['pre-upgrade'] = 'fails';
    const { reason, message } = await deliver(2);
    expect(reason).toBe('HookFailed');
    expect(message).toContain('pre-upgrade hook Job shop/pre-upgrade failed: Job has reached');
    delete jobs.fates['pre-upgrade'];
    expect(await pass()).toMatchObject({ reason, message });
    expect(jobs.take()).toEqual(['pre-upgrade']);

    expect(await retry()).toMatchObject({ reason: 'ResourceReady' });
    expect(jobs.take()).toEqual(['pre-upgrade', 'app', 'post-upgrade']);
  });

  test('is deleted by its policy, along with those that succeeded, and is still a failure', async () => {
    const hooks = [
      hook('a', 'pre-install', { policy: 'hook-succeeded' }),
      hook('b', 'pre-install', { policy: 'hook-failed' }),
      hook('c', 'pre-install', { policy: 'hook-failed' }),
      hook('d', 'pre-install'),
    ];
    const { deliver, pass, jobs, left } = await setUp({ hooks });
    jobs.fates.c = 'fails';
    await deliver(1);
    expect(await pass()).toMatchObject({ reason: 'HookFailed' });
    expect(jobs.take()).toEqual(['a', 'b', 'c']);
    expect(left()).toEqual([RECORD, 'jobs/shop/b']);
  });

  test('after an install leaves the next revision an install', async () => {
    const { deliver, jobs, isInstalled } = await setUp();
    jobs.fates['post-install'] = 'fails';
    await deliver(1);
    expect(await isInstalled()).toBe(false);
    jobs.take();
    jobs.fates = {};
    await deliver(2);
    expect(jobs.take()).toEqual(['pre-install', 'app', 'post-install']);
  });

  test('before a deletion removes nothing, until the record is deleted', async () => {
    const { deliver, remove, pass, jobs, member } = await setUp();
    await deliver(1);
    jobs.fates['pre-delete'] = 'fails';
    expect((await remove()).message).toContain('delete ConfigMap shop/slipway.release.web');
    expect(member.all('deployments')).toHaveLength(1);
    member.objects.delete(RECORD);
    await pass();
    expect(member.all('deployments')).toEqual([]);
  });
});

describe('a hook that takes long', () => {
  const WAITING = {
    reason: 'AwaitingHook',
    message: 'waiting for pre-install hook Job shop/pre-install',
  };

  async function setUpWaiting(fate = 'works') {
    const setup = await setUp();
    setup.jobs.fates['pre-install'] = fate;
    await setup.edit(1);
    expect(await setup.briefPass()).toMatchObject(WAITING);
    return setup;
  }

  test('is waited for within one activity, which ends when there is news', async () => {
    const { retryMember, jobs, member } = await setUpWaiting();
    expect(await retryMember('Delivering')).toMatchObject(WAITING);
    let tries = 0;
    member.onRequest = async ({ method, path }) => {
      if (method === 'GET' && path.includes('slipway.release') && ++tries === 2) jobs.fates = {};
    };
    expect(await retryMember(WAITING.reason, WAITING.message)).toMatchObject({
      outcome: 'Delivered',
    });
    expect(jobs.take()).toEqual(['pre-install', 'app', 'post-install']);
  });

  test('fails at its timeout', async () => {
    const { pass } = await setUpWaiting();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 400_000 });
    expect((await pass()).message).toContain('did not end within 300 seconds');
  });

  test('fails if someone deletes it', async () => {
    const { pass, member } = await setUpWaiting();
    member.objects.delete('jobs/shop/pre-install');
    expect((await pass()).message).toContain('was deleted before it ended');
  });

  test('may finish before the next revision begins', async () => {
    const { edit, briefPass, pass, jobs } = await setUpWaiting();
    await edit(2);
    expect((await briefPass()).message).toContain('a hook of an earlier revision');
    expect(jobs.take()).toEqual(['pre-install']);
    jobs.fates = {};
    expect(await pass()).toMatchObject({ reason: 'ResourceReady' });
  });

  test('may finish although the try that created it was cut off', async () => {
    const { edit, briefPass, jobs, member } = await setUp();
    jobs.fates['pre-install'] = 'works';
    member.onRequest = async () => {
      if (member.all('jobs').length > 0) throw new ApiError(503, {});
    };
    await edit(1).then(briefPass);
    member.onRequest = async () => {};
    await edit(2);
    expect((await briefPass()).message).toContain('a hook of an earlier revision');
    expect(jobs.take()).toEqual(['pre-install']);
  });

  test('does not hold up the next revision if it cannot start', async () => {
    const { deliver } = await setUpWaiting('cannotStart');
    expect(await deliver(2, { hooks: [] })).toMatchObject({ reason: 'ResourceReady' });
  });

  test('is not run again by a retry from before it failed', async () => {
    const { fleet, pass, jobs } = await setUpWaiting();
    await fleet.annotate(`${ADMIN}/web`, { 'slipway.dev/retry': 'early' });
    jobs.fates['pre-install'] = 'fails';
    await pass();
    expect(await pass()).toMatchObject({ reason: 'HookFailed' });
    expect(jobs.take()).toEqual(['pre-install']);
  });

  test('does not make its member count as slow for other deliveries', async () => {
    const { fleet, member, edit, pass } = await setUp();
    await edit(1);
    member.onRequest = async ({ path }) => {
      if (path.includes('/jobs/')) throw new UnreachableError('a', 'no answer in time');
    };
    await pass();
    const resource = { apiVersion: 'v1', kind: 'ConfigMap' };
    const status = await fleet.deliver(`${ADMIN}/other`, { targets: to('a'), resource });
    expect(status.copies[0].reason).toBe('ResourceReady');
  });
});

describe('tests', () => {
  const hooks = [hook('check', 'test-success', { kind: 'Pod' })];
  function becomeHealthy(member) {
    const live = member.objects.get('deployments/shop/app');
    const counters = { replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
    live.status = { observedGeneration: live.metadata.generation, ...counters };
  }

  test('run once the objects are healthy, and decide the health', async () => {
    const { deliver, pass, retry, jobs, member } = await setUp({ hooks });
    jobs.fates.check = 'fails';
    expect(await deliver(1, { test: true })).toMatchObject({ health: 'Progressing' });
    expect(jobs.take()).toEqual(['app']);

    // The member in memory drops a status with each apply, which a real one keeps.
    const store = member.objects.set.bind(member.objects);
    member.objects.set = (key, object) => {
      store(key, object);
      if (object.kind === 'Deployment') becomeHealthy(member);
    };
    becomeHealthy(member);
    await pass();
    const failed = await pass();
    expect(failed).toMatchObject({ health: 'Degraded', reason: 'TestFailed' });
    expect(failed.message).toContain('test Pod shop/check failed');
    expect(jobs.take()).toEqual(['check']);

    jobs.fates = {};
    expect(await retry()).toMatchObject({ health: 'Healthy' });
    await retry('again');
    expect(jobs.take()).toEqual(['check']);
  });

  test('do not run unless they are asked for', async () => {
    const { deliver, jobs } = await setUp({ hooks: [hook('both', 'post-install,test')] });
    await deliver(1);
    expect(jobs.take()).toEqual(['app', 'both']);
  });
});

describe('what belongs to others', () => {
  const put = (member, object) => member.client.applyManifest(object);
  const helmRecord = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'sh.helm.release.v1.web.v1', namespace: 'shop' },
  };

  test('is not replaced by a hook, unless Helm left it for this release', async () => {
    const { deliver, retry, member } = await setUp();
    const stranger = await put(member, hook('pre-install', 'pre-install'));
    expect(await deliver(1)).toMatchObject({ reason: 'NotOwned' });
    const live = member.objects.get('jobs/shop/pre-install');
    expect(live.metadata.uid).toBe(stranger.metadata.uid);

    live.metadata.labels = { 'app.kubernetes.io/instance': 'web' };
    expect(await retry()).toMatchObject({ reason: 'ResourceReady' });
  });

  test("Helm's release is adopted only on request, as an upgrade, and is forgotten once removed", async () => {
    const { deliver, remove, member, jobs, isInstalled, left } = await setUp();
    await put(member, helmRecord);
    await put(member, deployment(1));
    jobs.take();
    expect((await deliver(1)).message).toContain('Helm has installed a release web');
    expect(left()).toHaveLength(2);
    expect([await isInstalled(), await isInstalled(true)]).toEqual([false, true]);

    await deliver(1, { spec: { adoptExisting: true } });
    expect(jobs.take()).toEqual(['pre-upgrade', 'post-upgrade']);
    await remove();
    expect(jobs.take()).toEqual(['pre-delete', 'post-delete']);
    expect(left()).toEqual([RECORD, 'secrets/shop/sh.helm.release.v1.web.v1']);
    expect(await isInstalled(true)).toBe(false);
    await deliver(1);
    expect(jobs.take()).toEqual(['pre-install', 'app', 'post-install']);
  });

  test("an adoption that failed runs no delete hook on Helm's release", async () => {
    const { deliver, remove, member, jobs, isInstalled } = await setUp();
    await put(member, helmRecord);
    await put(member, deployment(1));
    jobs.fates['pre-upgrade'] = 'fails';
    await deliver(1, { spec: { adoptExisting: true } });
    await remove();
    expect(jobs.take()).toEqual(['app', 'pre-upgrade']);
    expect(await isInstalled(true)).toBe(true);
  });

  test('a second Distribution with the same release waits, and takes it over as an upgrade', async () => {
    const first = await setUp();
    await first.deliver(1);
    first.jobs.take();
    const second = await setUp({ id: `${ADMIN}/second`, fleet: first.fleet });
    const { reason, message } = await second.deliver(2);
    expect(reason).toBe('NotOwned');
    expect(message).toContain(`belongs to distribution/${ADMIN}/web`);

    await first.remove();
    expect(await second.pass()).toMatchObject({ reason: 'ResourceReady' });
    expect(first.jobs.take()).toEqual(['pre-upgrade', 'app', 'post-upgrade']);
  });

  test("a team's hooks and record are written with the team's rights, in its namespace", async () => {
    const { deliver, remove, member, left } = await setUp({ id: 'shop/web' });
    const users = new Set();
    member.onRequest = async ({ method, path, user }) => {
      if (method !== 'GET' && /jobs|configmaps/.test(path)) users.add(user);
    };
    const elsewhere = await deliver(1, { release: { namespace: 'kube-system' } });
    expect(elsewhere).toMatchObject({ reason: 'NotAllowed' });
    expect(await deliver(1)).toMatchObject({ reason: 'ResourceReady' });
    await remove();
    expect([...users]).toEqual(['slipway:team:shop']);
    expect(left().filter((key) => !key.endsWith('slipway-team'))).toEqual([]);
  });
});

describe("a team's release", () => {
  test('does not read what its record names in another namespace', async () => {
    const { deliver, member } = await setUp({ id: 'shop/web' });
    await deliver(1);
    const { data } = member.objects.get(RECORD);
    const pod = { apiVersion: 'v1', kind: 'Pod', namespace: 'other', name: 'db' };
    const progress = { run: '', succeeded: 0, running: { ...pod, until: Date.now() + 60_000 } };
    data.release = JSON.stringify({ ...JSON.parse(data.release), step: 'pre', progress });
    const paths = [];
    member.onRequest = async ({ path }) => void paths.push(path);
    expect(await deliver(2)).toMatchObject({ reason: 'ResourceReady' });
    expect(paths.filter((path) => path.includes('/other/'))).toEqual([]);
  });

  test("cannot pass a hook off as another owner's copy", async () => {
    const account = hook('account', 'pre-install', { kind: 'ServiceAccount' });
    account.metadata.labels = { 'slipway.dev/owner': 'another' };
    const { deliver, member } = await setUp({ id: 'shop/web', hooks: [account] });
    await deliver(1);
    const { labels } = member.objects.get('serviceaccounts/shop/account').metadata;
    expect(Object.keys(labels)).toEqual(['slipway.dev/release']);
  });
});

describe('when a release is left', () => {
  const key = hook('key', 'pre-install', { kind: 'Secret' });
  const account = hook('account', 'pre-install', { kind: 'ServiceAccount' });

  test('a removal keeps and names the hooks that may hold data', async () => {
    const disk = hook('disk', 'pre-install', { kind: 'PersistentVolumeClaim' });
    const { fleet, deliver, remove, left } = await setUp({ hooks: [key, disk, account] });
    await deliver(1);
    await deliver(2, { hooks: [] });
    expect(left()).toContain('serviceaccounts/shop/account');
    await remove();
    expect(left()).toEqual(['persistentvolumeclaims/shop/disk', 'secrets/shop/key']);
    expect(fleet.events('Released').join()).toMatch(/shop\/disk.*shop\/key|shop\/key.*shop\/disk/);
  });

  test('keepOnDelete runs no hook, and a return is an upgrade', async () => {
    const { deliver, remove, jobs, left } = await setUp({ hooks: [...ALL_HOOKS, account] });
    await deliver(1, { spec: { keepOnDelete: true } });
    jobs.take();
    await remove();
    expect(left()).toEqual([RECORD, 'deployments/shop/app', 'serviceaccounts/shop/account']);
    await deliver(2);
    expect(jobs.take()).toEqual(['pre-upgrade', 'app', 'post-upgrade']);
  });

  test('a change to inline YAML and back keeps it running, without install or delete hooks', async () => {
    const { deliver, jobs, left } = await setUp({ hooks: [...ALL_HOOKS, key] });
    await deliver(1);
    jobs.take();
    await deliver(2, { release: null });
    expect(left()).toEqual(['deployments/shop/app', 'secrets/shop/key']);
    expect(jobs.take()).toEqual(['app']);
    await deliver(3);
    expect(jobs.take()).toEqual(['pre-upgrade', 'app', 'post-upgrade']);
  });

  test('a new name takes the place of the old record', async () => {
    const { deliver, member } = await setUp();
    await deliver(1);
    await deliver(2, { release: { name: 'site' } });
    expect(member.all('configmaps').map(({ metadata }) => metadata.name)).toEqual([
      'slipway.release.site',
    ]);
  });

  test('an object that becomes a hook is not pruned', async () => {
    const { deliver, left } = await setUp({ hooks: [] });
    await deliver(1, { extra: [{ ...account, metadata: { name: 'account', namespace: 'shop' } }] });
    await deliver(2, { hooks: [hook('account', 'pre-upgrade', { kind: 'ServiceAccount' })] });
    expect(left()).toContain('serviceaccounts/shop/account');
  });
});

test('hooks run to their end with a plain client', async () => {
  const { member, jobs } = await setUp();
  const release = { ...KEY, id: 'v1', hooks: ALL_HOOKS, timeoutSeconds: 300 };
  const run = (event) =>
    runHooksToEnd(member.client, release, event, { signal: new AbortController().signal });
  jobs.fates['post-install'] = 'fails';
  await run('pre-install');
  await expect(run('post-install')).rejects.toMatchObject({ reason: 'HookFailed' });
  expect(jobs.take()).toEqual(['pre-install', 'post-install']);
});
