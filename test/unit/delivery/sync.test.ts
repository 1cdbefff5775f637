import { describe, expect, test } from 'vitest';
import { configMaps } from '../../../src/kube/builtin.ts';
import { UnreachableError } from '../../../src/kube/errors.ts';
import { memoryFleet, to } from '../../support/delivery/memory-fleet.ts';

const ID = 'team/web';
const KEY = { namespace: 'team', name: 'web' };
const READY = { status: 'True', reason: 'ResourceReady' };
const config = (colour = 'green') => ({ apiVersion: 'v1', kind: 'ConfigMap', data: { colour } });
const coloursOn = (members) =>
  Object.values(members).map((member) => member.all('configmaps')[0]?.data.colour);

describe('targets', () => {
  test('a list overrules all, and a dropped target loses its copy', async () => {
    const { deliver, members } = await memoryFleet(['a', 'b', 'c']);
    await deliver(ID, { resource: config(), targets: { all: true, ...to('a', 'b') } });
    expect(coloursOn(members)).toEqual(['green', 'green', undefined]);
    expect(await deliver(ID, { resource: config(), targets: to('a') })).toMatchObject({
      phase: 'Ready',
      conditions: { a: READY, b: { status: 'True', reason: 'ResourceDeleted' } },
      inventory: { clusters: ['a'] },
    });
    expect(coloursOn(members)).toEqual(['green', undefined, undefined]);
  });

  test('an unknown target is named, the others are served, and a correction resumes', async () => {
    const { deliver, events } = await memoryFleet();
    const cause = expect.stringContaining('no Cluster named bb; correct spec.targets');
    expect(await deliver(ID, { resource: config(), targets: to('a', 'bb') })).toMatchObject({
      phase: 'Stalled',
      message: cause,
      conditions: { a: READY },
    });
    expect(events('ClusterNotFound', 'Warning')).toEqual([cause]);
    const { phase, conditions } = await deliver(ID, { resource: config(), targets: to('a', 'b') });
    expect([phase, Object.keys(conditions)]).toEqual(['Ready', ['a', 'b']]);
  });

  test('a former target says why it keeps its copy while another target is mistyped', async () => {
    const { deliver } = await memoryFleet();
    await deliver(ID, { resource: config(), targets: to('a') });
    const { conditions } = await deliver(ID, { resource: config(), targets: to('aa') });
    expect(conditions.a.reason).toBe('RemovalHeld');
  });
});

test('an override patches its clusters, and one that fails holds up no other', async () => {
  const { deliver, members, setCluster } = await memoryFleet(['a', 'b', 'c']);
  await setCluster('a', { region: 'east' });
  const overrides = [
    { clusters: { regions: ['east'] }, patch: { data: { colour: 'red' } } },
    { clusters: { names: ['c'] }, jsonPatch: [{ op: 'remove', path: '/data/size' }] },
  ];
  expect(
    await deliver(ID, { resource: config(), targets: { all: true }, overrides }),
  ).toMatchObject({
    phase: 'Stalled',
    message: expect.stringContaining('c: spec.overrides[1] cannot remove /data/size'),
  });
  expect(coloursOn(members)).toEqual(['red', 'green', undefined]);
});

test('a deletion removes the copies although spec.deploy is false', async () => {
  const { deliver, edit, remove, pass, members } = await memoryFleet(['a']);
  await deliver(ID, { resource: config(), targets: to('a') });
  await edit(ID, { resource: config(), targets: to('a'), deploy: false });
  await remove(ID);
  await pass(ID);
  expect(coloursOn(members)).toEqual([undefined]);
});

test('a copy that someone replaced with their own is not overwritten by an edit', async () => {
  const { deliver, members } = await memoryFleet(['a']);
  await deliver(ID, { resource: config(), targets: to('a') });
  await members.a.client.replace(configMaps, { metadata: KEY, data: { colour: 'theirs' } });
  expect(await deliver(ID, { resource: config('red'), targets: to('a') })).toMatchObject({
    phase: 'Stalled',
    reason: 'NotOwned',
  });
  expect(coloursOn(members)).toEqual(['theirs']);
});

test('a member that has just failed to answer is left out of the next first try', async () => {
  const { deliver, members } = await memoryFleet();
  let requests = 0;
  members.b.onRequest = () => {
    requests++;
    throw new UnreachableError('b', 'no answer');
  };
  await deliver(ID, { resource: config(), targets: to('a', 'b') });
  requests = 0;
  const { conditions } = await deliver(ID, { resource: config('red'), targets: to('a', 'b') });
  expect([conditions.b.reason, requests]).toEqual(['Unreachable', 0]);
  expect(coloursOn(members)).toEqual(['red', undefined]);
});

test('a sync writes nothing if a target has changed since the pass read its inputs', async () => {
  const { deliver, members, dependencies, setCluster } = await memoryFleet();
  const listFleet = dependencies.fleet.recent;
  dependencies.fleet.recent = () => setCluster('b', { state: 'Offline' }).then(listFleet);
  await expect(deliver(ID, { resource: config(), targets: to('a', 'b') })).rejects.toMatchObject({
    name: 'Superseded',
  });
  expect(coloursOn(members)).toEqual([undefined, undefined]);
});

test("an edit of a ConfigMap costs each member one request, and a team's edits share one read of its namespace", async () => {
  const { deliver, members } = await memoryFleet(['a']);
  const methodsOf = async (...ids) => {
    const send = (colour) =>
      Promise.all(ids.map((id) => deliver(id, { resource: config(colour), targets: to('a') })));
    await send('green');
    const methods = [];
    members.a.onRequest = ({ method }) => methods.push(method);
    await send('red');
    return methods.join(' ');
  };
  expect(await methodsOf('slipway-system/web')).toBe('PATCH');
  expect(await methodsOf(ID)).toBe('GET PATCH');
  const many = await methodsOf(...Array.from({ length: 20 }, (_, index) => `${ID}-${index}`));
  expect(many.match(/GET/g).length).toBeLessThanOrEqual(2);
});
