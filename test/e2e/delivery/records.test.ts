// What Slipway records on a real hub, whose objects have a limited size.
import { afterAll, expect, test } from 'vitest';
import { RECORD_OF_LABEL } from '../../../src/api/inventory.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { digest } from '../../../src/common/digest.ts';
import { configMaps, deployments, secrets } from '../../../src/kube/builtin.ts';
import {
  createApplication,
  createDistribution,
  on,
  removeDeliveries,
} from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import { eventually, hub, members, withCondition } from '../../support/sandbox/sandbox.ts';

const KIB = 1024;
const member = members['member-1'];
const targets = to('member-1');

const recordsOf = ({ workflowId }) =>
  hub.list(secrets, {
    namespace: SYSTEM_NAMESPACE,
    labelSelector: `${RECORD_OF_LABEL}=${digest(workflowId)}`,
  });

/** Deletes a copy, and waits until it is back. */
async function expectRepair(resource, key) {
  const { metadata } = await member.get(resource, key);
  await member.delete(resource, key);
  return eventually(async () => {
    const live = await member.get(resource, key);
    expect(live?.metadata.uid ?? metadata.uid).not.toBe(metadata.uid);
    return live;
  });
}

/** A member takes no ConfigMap of more than 1 MiB. */
const listOfSize = (kib) =>
  listOf(...['a', 'b'].map((name) => configMap({ text: 'x'.repeat((kib * KIB) / 2) }, { name })));

afterAll(removeDeliveries);

test.concurrent('a List whose inventory is packed is watched, pruned and removed', async () => {
  // The names are long, so that few objects make a long inventory.
  const names = Array.from({ length: 220 }, (_, index) => `${index}-`.padEnd(250, 'x'));
  const resourceOf = (some) => listOf(...some.map((name) => configMap(undefined, { name })));
  const bundle = await createDistribution({ resource: resourceOf(names), targets });
  const { namespace } = bundle.key;
  await bundle.until({ phase: 'Ready', inventory: { objects: [], packed: [{ count: 220 }] } });
  await expectRepair(configMaps, { namespace, name: names[7] });

  await bundle.edit({ resource: resourceOf(names.slice(1)) });
  await bundle.until({ phase: 'Ready', inventory: { objects: [], packed: [{ count: 219 }] } });
  expect(await member.get(configMaps, { namespace, name: names[0] })).toBeUndefined();

  await bundle.remove();
  expect(await member.get(configMaps, { namespace, name: names[1] })).toBeUndefined();
  expect(await recordsOf(bundle)).toEqual([]);
});

test.concurrent(
  'a spec that nearly fills the hub stalls with its size, and one that leaves room is delivered',
  async () => {
    const bundle = await createDistribution({ resource: listOfSize(1534), targets });
    const tooLarge = {
      phase: 'Stalled',
      reason: 'InputTooLarge',
      message: expect.stringMatching(/has 1,53\d KiB.*split it/),
    };
    await bundle.until(tooLarge);

    await bundle.edit({ resource: listOfSize(1518) });
    await bundle.until({ phase: 'Ready' });

    await bundle.edit({ resource: listOfSize(1530) });
    await bundle.until(tooLarge);
    const repaired = await expectRepair(configMaps, { ...bundle.key, name: 'a' });
    expect(repaired.data.text).toHaveLength((1518 * KIB) / 2);
  },
);

test.concurrent(
  'an Application with an invalid spec is Stalled, and its workload is still repaired',
  async () => {
    const api = await createApplication({ placement: { clusters: on('member-1') } });
    await api.until(withCondition('Ready'));
    await api.edit({ replicas: 3, traits: [{ kind: 'service', template: '{' }] });
    await api.until(withCondition('Stalled', { reason: 'InvalidYAML' }));

    expect((await expectRepair(deployments, api.key)).spec.replicas).toBe(1);
    await api.until(withCondition('Stalled', { reason: 'InvalidYAML' }));
    await api.edit({ traits: null });
    await api.until({ ...withCondition('Ready'), applicationDetails: { replicas: 3 } });
  },
);
