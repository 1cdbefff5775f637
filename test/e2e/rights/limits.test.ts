import { expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { configMap, distribute, to } from '../../support/delivery/distributions.ts';
import { heavyOverrides, nested } from '../../support/heavy-input.ts';
import {
  keyOf,
  members,
  newNamespace,
  untilStatus,
  userWithRole,
} from '../../support/sandbox/sandbox.ts';

const targets = to('member-1');
const stalledAt = (limit) => ({
  phase: 'Stalled',
  reason: 'InputTooLarge',
  message: expect.stringContaining(`the limit of ${limit}`),
});

async function newRequester() {
  const namespace = await newNamespace();
  const { client } = await userWithRole('slipway-requester', namespace);
  return { namespace, client };
}

test('a requester cannot hold up the worker with overrides: they stall, name the limit and leave the copies running', async () => {
  const { namespace, client } = await newRequester();
  const heavy = await distribute(namespace, { targets, resource: configMap() }, { client });
  await untilStatus(distributions, heavy, { phase: 'Ready' });
  const replaceSpec = (value) =>
    client.patchIf(distributions, keyOf(heavy), [{ op: 'replace', path: '/spec', value }]);
  const delivered = async () =>
    (await members['member-1'].list(configMaps, { namespace })).flatMap(
      ({ data }) => data?.colour ?? [],
    );

  await replaceSpec({ targets, ...heavyOverrides() });
  await untilStatus(distributions, heavy, stalledAt('250,000 values'));
  expect(await delivered()).toEqual(['green']);

  await replaceSpec({ targets, resource: configMap({ colour: 'blue' }) });
  await untilStatus(distributions, heavy, { phase: 'Ready' });
  expect(await delivered()).toEqual(['blue']);
});

test("a requester cannot overflow the worker's stack with nesting that the hub stores", async () => {
  const { namespace, client } = await newRequester();
  // In a list, because the hub records the managers of a map's fields at every level.
  const resource = { ...configMap(), deep: [nested(9000)] };
  const deep = await distribute(namespace, { targets, resource }, { client });
  await untilStatus(distributions, deep, stalledAt('200 levels'));
});
