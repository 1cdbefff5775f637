// While a spec is invalid, the last valid one stays in force.
import { describe, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { recordDecision } from '../../../src/cli/approval/record.ts';
import { approvalsOn, clientOf } from '../../support/approvals.ts';
import { listOf, to } from '../../support/delivery/memory-fleet.ts';
import { oneDelivery } from '../../support/delivery/whole-passes.ts';

const config = (value, name = 'settings') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { value },
});
const login = (password) => ({ apiVersion: 'v1', kind: 'Secret', stringData: { password } });
const valueOn = (member) => member.objects.get('configmaps/team/settings')?.data.value;
const drift = (member) => member.objects.delete('configmaps/team/settings');

const VALID = { resource: listOf(config('1')), targets: to('a') };
const EMPTY = { ...VALID, resource: listOf() };
const ROLLOUT = { progressDeadlineSeconds: 600, historyLimit: 5 };
const GATED = { ...ROLLOUT, stages: [{ name: 'all', requireApproval: true }] };

describe('a Distribution', () => {
  const changed = { ...VALID, resource: listOf(config('2'), config('2', 'added')) };
  const everywhere = (override) => ({ ...changed, overrides: [{ clusters: {}, ...override }] });

  test.for([
    ['an empty List', EMPTY, 'InvalidResource'],
    [
      'a repeated object',
      { ...VALID, resource: listOf(config('2'), config('3')) },
      'InvalidResource',
    ],
    ['an override without a match', everywhere({ target: { kind: 'Pod' } }), 'InvalidOverride'],
    [
      'an override that fails on every cluster',
      everywhere({ jsonPatch: [{ op: 'remove', path: '/none' }] }),
      'InvalidOverride',
    ],
    [
      'a health check that does not parse',
      { ...changed, healthChecks: [{ apiVersion: 'v1', kind: 'Pod', current: '(' }] },
      'InvalidHealthCheck',
    ],
    ['no room for status', { ...VALID, resource: config('2'.repeat(1_570_000)) }, 'InputTooLarge'],
    ['other targets too', { ...EMPTY, targets: to('b') }, 'InvalidResource'],
    ['a new rollout too', { ...EMPTY, rollout: GATED }, 'InvalidResource'],
  ])('with %s has its drift repaired, and nothing else changes', async ([, spec, reason]) => {
    const fleet = await oneDelivery({ names: ['a', 'b'] });
    await fleet.deliver(VALID);
    const { inventory } = fleet.read().status;
    await fleet.deliver(spec);
    drift(fleet.members.a);
    fleet.restartWorker();

    expect(await fleet.pass()).toMatchObject({ specProblem: { reason }, hasRollout: false });
    expect([valueOn(fleet.members.a), valueOn(fleet.members.b)]).toEqual(['1', undefined]);
    expect(fleet.read().status.inventory).toEqual(inventory);
    expect(fleet.read().status.copies).toMatchObject([{ observed: expect.any(String) }]);
  });

  test('whose drift is only reported keeps that drift', async () => {
    const fleet = await oneDelivery();
    await fleet.deliver({ ...VALID, driftPolicy: 'Report' });
    drift(fleet.members.a);
    await fleet.pass();
    await fleet.deliver({ ...EMPTY, driftPolicy: 'Report' });
    expect(valueOn(fleet.members.a)).toBeUndefined();
    expect(fleet.read().status.conditions.a.reason).toBe('Drifted');
  });

  test('that was never valid stalls, and a correction is delivered', async () => {
    const fleet = await oneDelivery();
    await fleet.deliver(EMPTY);
    expect(fleet.read().status).toMatchObject({ phase: 'Stalled', reason: 'InvalidResource' });
    expect((await fleet.deliver(VALID)).specProblem).toBeUndefined();
    expect(valueOn(fleet.members.a)).toBe('1');
  });

  test.for([
    ['keeps', ROLLOUT],
    ['drops', undefined],
  ])('whose invalid spec %s the rollout stays at its revision', async ([, rollout]) => {
    const fleet = await oneDelivery();
    await fleet.deliver({ ...VALID, rollout: ROLLOUT });
    await fleet.patch({ status: { rollout: { phase: 'Complete', stableRevision: 1 } } }, 'status');
    // Revision 2 has reached no cluster yet.
    await fleet.deliver({ ...changed, rollout: ROLLOUT });
    await fleet.edit({ ...EMPTY, rollout });
    drift(fleet.members.a);

    expect(await fleet.pass()).toMatchObject({ hasRollout: true, hasLeftoverRevisions: false });
    expect(valueOn(fleet.members.a)).toBe('1');
    expect(fleet.read().status.rollout).toMatchObject({ revision: 2, stableRevision: 1 });
  });

  test('gives a protected cluster only what was approved, and goes on asking for the rest', async () => {
    const fleet = await oneDelivery({ names: ['a', 'b'] });
    const subject = { kind: distributions, key: fleet.key };
    const targets = to('a', 'b');
    await fleet.setCluster('b', { requireApproval: true });
    await fleet.deliver({ ...VALID, targets });
    await recordDecision(clientOf(fleet.hub), subject, { answer: 'Approved' });
    await fleet.pass();
    await fleet.deliver({ ...changed, targets });
    await fleet.edit({ ...EMPTY, targets });
    Object.values(fleet.members).forEach(drift);

    await fleet.pass();
    expect(Object.values(fleet.members).map(valueOn)).toEqual(['2', '1']);
    expect(approvalsOn(fleet.hub, 'Waiting')).toHaveLength(1);
  });
});

describe('an Application', () => {
  const workload = (image, pod) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    spec: { template: { spec: { containers: [{ name: 'web', image }], ...pod } } },
  });
  const valid = { template: workload('web:1'), failover: { afterSeconds: 0 } };
  const edited = { ...valid, template: workload('web:2') };
  const imageOn = (member) =>
    member.objects.get('deployments/team/web')?.spec.template.spec.containers[0].image;
  const matchExpressions = Array(501).fill({ key: 'zone', operator: 'Exists' });
  const nodeAffinity = {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
  };

  test.for([
    ['InvalidYAML', { ...edited, traits: [{ kind: 'service', template: '{' }] }],
    ['InvalidTrait', { ...edited, traits: [{ kind: 'service', template: 'ports: 80' }] }],
    ['InvalidResource', { ...edited, template: listOf() }],
    [
      'InvalidPlacement',
      { ...edited, rollout: ROLLOUT, placement: { replicas: 'DivideByWeight' } },
    ],
    ['InputTooLarge', { ...valid, template: workload('web:2', { affinity: { nodeAffinity } }) }],
  ])('fails over with its last valid workload despite %s', async ([reason, spec]) => {
    const fleet = await oneDelivery({ kind: 'Application', names: ['a', 'b'] });
    const setCluster = (name, more) => fleet.setCluster(name, { region: 'east', ...more });
    await setCluster('a');
    await fleet.deliver(valid);
    await fleet.deliver(spec);
    await setCluster('b');
    await setCluster('a', { taints: [{ key: 'lost', effect: 'NoExecute' }] });

    expect(await fleet.pass()).toMatchObject({ specProblem: { reason } });
    expect(fleet.read().status.clusters).toEqual(['b']);
    expect(imageOn(fleet.members.b)).toBe('web:1');
  });
});

describe('the record of the last valid spec', () => {
  const withLogin = (value) => ({ ...VALID, resource: listOf(config(value), login('hunter2')) });
  const aboutSecrets = (requests) => requests.filter((each) => each.includes('/secrets'));

  test('of a small spec rides on the writes of status', async () => {
    const fleet = await oneDelivery();
    await fleet.deliver(VALID);
    await fleet.edit({ ...VALID, resource: listOf(config('2')) });
    const requests = await fleet.hubRequestsOf(fleet.pass);
    expect(aboutSecrets(requests)).toEqual([]);
    expect(requests.filter((each) => !each.startsWith('GET'))).toHaveLength(2);
  });

  test.for([
    ['has a Secret', withLogin('1')],
    ['is large', { ...VALID, resource: listOf(config('1'), config('x'.repeat(20_000), 'text')) }],
  ])(
    'of a spec that %s costs one write, stays out of status, and repairs drift',
    async ([, spec]) => {
      const fleet = await oneDelivery();
      const requests = await fleet.hubRequestsOf(async () => {
        await fleet.deliver(spec);
        fleet.restartWorker();
        await fleet.pass();
      });
      expect(aboutSecrets(requests)).toEqual([expect.stringMatching(/^PATCH .*\/spec-/)]);
      expect(fleet.read().status.lastValidSpec.packed).toBeUndefined();

      drift(fleet.members.a);
      await fleet.deliver(EMPTY);
      expect(valueOn(fleet.members.a)).toBe('1');
    },
  );

  test('is written once, although several syncs begin before the first report', async () => {
    const fleet = await oneDelivery();
    const requests = await fleet.hubRequestsOf(async () => {
      await fleet.deliver(withLogin('1'));
      delete fleet.read().status.lastValidSpec.isStored;
      await fleet.pass();
    });
    expect(aboutSecrets(requests)).toHaveLength(1);
  });

  test('does not hold up the members, and is written again if its write fails', async () => {
    const fleet = await oneDelivery();
    fleet.hub.onRequest = ({ path }) => {
      if (path.includes('/spec-')) throw new Error('refused');
    };
    await expect(fleet.deliver(withLogin('1'))).rejects.toThrow('refused');
    expect(valueOn(fleet.members.a)).toBe('1');
    await fleet.hubRequestsOf(fleet.pass);
    expect(fleet.secrets('spec-')).toHaveLength(1);
  });

  test('is not used if its Secret holds an older spec, which would undo a release', async () => {
    const fleet = await oneDelivery();
    await fleet.deliver(withLogin('1'));
    const [{ data }] = fleet.secrets('spec-');
    await fleet.deliver(withLogin('2'));
    fleet.secrets('spec-')[0].data = data;
    await fleet.deliver(EMPTY);
    expect(fleet.read().status.reason).toBe('InvalidResource');
    expect(valueOn(fleet.members.a)).toBe('2');
  });

  test('leaves no Secret behind once the spec has none', async () => {
    const fleet = await oneDelivery();
    await fleet.deliver(withLogin('1'));
    await fleet.deliver(VALID);
    expect(fleet.secrets()).toEqual([]);
  });
});
