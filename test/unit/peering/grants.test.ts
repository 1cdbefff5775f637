import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseMilli } from '../../../src/kube/quantity.ts';
import { decideGrant } from '../../../src/peering/grants/grants.ts';
import { DEFAULT_RESOURCES } from '../../../src/peering/grants/offer.ts';
import { quotaFor } from '../../../src/peering/grants/quota.ts';
import { holdsFor } from '../../support/properties.ts';

describe('grants', () => {
  const request = {
    requested: {},
    defaults: DEFAULT_RESOURCES,
    max: {},
    offer: { cpu: '8', memory: '32Gi', pods: '220' },
    others: [],
  };

  test('however slices come and go, they never hold more than the offer, or than they asked', () => {
    const change = fc.tuple(fc.nat(4), fc.option(fc.nat(6000)));
    void holdsFor(fc.nat(12_000), fc.array(change, { maxLength: 30 }), (offered, changes) => {
      const held = new Map();
      for (const [slice, cpu] of changes) {
        held.delete(slice);
        if (cpu === null) continue;
        const { resources } = decideGrant({
          ...request,
          defaults: {},
          requested: { cpu: `${cpu}m` },
          offer: { cpu: `${offered}m` },
          others: [...held.values()],
        });
        if (resources) held.set(slice, resources);
        expect(parseMilli(resources?.cpu ?? '0')).toBeLessThanOrEqual(cpu);
        expect(
          [...held.values()].reduce((sum, grant) => sum + parseMilli(grant.cpu), 0n),
        ).toBeLessThanOrEqual(offered);
      }
    });
  });

  test('defaults fill the gaps, the class caps, and what pods hold is not taken away', () => {
    expect(
      decideGrant({
        ...request,
        requested: { cpu: 6, memory: '1Gi' },
        max: { cpu: 5 },
        inUse: { memory: '2Gi' },
      }),
    ).toEqual({
      resources: { cpu: '5', memory: '2Gi', pods: '110' },
      shortfalls: ['cpu 5 of 6'],
    });
  });

  test.each([
    { cpu: -1 },
    { memory: '-1Gi' },
    { cpu: 'lots' },
    { pods: '1.5' },
    { 'count/secrets x': 1 },
    { constructor: 1 },
    { cpu: '1e999999999' },
  ])('%j is refused', (requested) => {
    expect(decideGrant({ ...request, requested })).toMatchObject({ reason: 'InvalidResources' });
  });

  test('what the provider has and did not grant is forbidden, and not unlimited', () => {
    const hard = quotaFor({ cpu: '1' }, { offered: ['cpu', 'nvidia.com/gpu'] });
    expect(hard).toMatchObject({
      'requests.cpu': '1',
      'requests.nvidia.com/gpu': '0',
      'requests.storage': '0',
      'services.nodeports': '0',
    });
  });
});
