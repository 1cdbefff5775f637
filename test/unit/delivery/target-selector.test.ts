import { describe, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { memoryFleet, objectsOn, to } from '../../support/delivery/memory-fleet.ts';

const ID = 'team/web';
const PROD = { env: 'prod' };
const resource = { apiVersion: 'v1', kind: 'ConfigMap' };
const selecting = (matchLabels) => ({ resource, targets: { selector: { matchLabels } } });

/** Delivered to a, which is the only one of a, b and c that has the label. */
async function deliveredToProd() {
  const fleet = await memoryFleet(['a', 'b', 'c']);
  await fleet.setCluster('a', { labels: PROD });
  await fleet.deliver(ID, selecting(PROD));
  const holders = () => ['a', 'b', 'c'].filter((name) => objectsOn(fleet.members[name]).length);
  /** Changes a Cluster, and tells whether that wakes the workflow. */
  async function wakes(name, change) {
    await fleet.setCluster(name, change);
    return (await fleet.observed(ID)).inputsDigest !== fleet.read(ID).status.observedInputs;
  }
  return { ...fleet, holders, wakes };
}

describe('targets.selector', () => {
  test('delivers to the open clusters that match, now or later', async () => {
    const fleet = await deliveredToProd();
    expect(fleet.holders()).toEqual(['a']);
    expect(await fleet.wakes('c', { labels: PROD, allowedNamespaces: [] })).toBe(false);
    expect(await fleet.wakes('b', { labels: PROD })).toBe(true);
    expect(await fleet.pass(ID)).toMatchObject({ phase: 'Ready' });
    expect(fleet.holders()).toEqual(['a', 'b']);
  });

  test('is not woken by other labels, or by a cluster that does not match', async () => {
    const fleet = await deliveredToProd();
    expect(await fleet.wakes('a', { labels: { ...PROD, tier: 'gold' } })).toBe(false);
    expect(await fleet.wakes('b', { state: 'Offline' })).toBe(false);
  });

  test('removes the copies from a cluster that stops matching, even the last', async () => {
    const fleet = await deliveredToProd();
    expect(await fleet.wakes('a', { labels: { env: 'test' } })).toBe(true);
    expect(await fleet.pass(ID)).toMatchObject({ phase: 'NotReady', reason: 'NoTargets' });
    expect(fleet.holders()).toEqual([]);
  });

  test('removes nothing after an edit that selects no cluster, until one matches', async () => {
    const fleet = await deliveredToProd();
    await fleet.deliver(ID, selecting({ env: 'prdo' }));
    expect(await fleet.pass(ID)).toMatchObject({
      phase: 'Stalled',
      reason: 'NoTargets',
      message: expect.stringContaining('spec.targets.selector has selected no cluster'),
    });
    expect(fleet.holders()).toEqual(['a']);

    expect(await fleet.wakes('b', { labels: { env: 'prdo' } })).toBe(true);
    await fleet.pass(ID);
    expect(fleet.holders()).toEqual(['b']);
  });

  test('does not trust a selector that matched before other targets were used', async () => {
    const fleet = await deliveredToProd();
    await fleet.deliver(ID, { resource, targets: to('b') });
    await fleet.setCluster('a');
    expect(await fleet.deliver(ID, selecting(PROD))).toMatchObject({ phase: 'Stalled' });
    expect(fleet.holders()).toEqual(['b']);
  });

  test('leaves the copies on a cluster that is closed, for as long as it matches', async () => {
    const fleet = await deliveredToProd();
    await fleet.setCluster('a', { labels: PROD, allowedNamespaces: [] });
    expect((await fleet.pass(ID)).conditions.a.reason).toBe('ClusterNotOpen');
    expect(fleet.holders()).toEqual(['a']);
    expect(await fleet.wakes('a', { allowedNamespaces: [] })).toBe(true);
    await fleet.pass(ID);
    expect(fleet.holders()).toEqual([]);
  });

  test.for([
    [{ all: true }, false],
    [to('a'), false],
    [{ all: false, ...to() }, true],
  ])('beside %j is accepted: %s', ([others, isAccepted]) => {
    const spec = { resource, targets: { selector: {}, ...others } };
    expect(distributions.schema.safeParse({ spec }).success).toBe(isAccepted);
  });
});
