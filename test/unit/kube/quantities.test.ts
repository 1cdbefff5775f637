import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { overlaps, subnetRanges } from '../../../src/common/address-ranges.ts';
import { formatMilli, parseMilli, sumResources } from '../../../src/kube/quantity.ts';
import { holdsFor } from '../../support/properties.ts';

test.each([
  ['1', 1000n],
  ['250m', 250n],
  ['.5', 500n],
  ['1.5Gi', 1_610_612_736_000n],
  ['2k', 2_000_000n],
  ['1e3', 1_000_000n],
  ['1E', 10n ** 21n],
  ['1n', 1n],
  ['', undefined],
  ['Gi', undefined],
  ['1GB', undefined],
  ['1e999999999', undefined],
])('quantity "%s" is %s thousandths', (text, milli) => expect(parseMilli(text)).toBe(milli));

test('formatting a quantity loses nothing', async () => {
  const amounts = fc
    .tuple(fc.bigInt(0n, 10n ** 9n), fc.constantFrom(1n, 1000n, 1024n ** 3n * 1000n))
    .map(([amount, unit]) => amount * unit);
  await holdsFor(amounts, (milli) => parseMilli(formatMilli(milli)) === milli);
});

test('resources add up across units', () => {
  expect(
    sumResources([
      { cpu: '1', memory: '512Mi' },
      { cpu: '500m', memory: '0.5Gi', pods: '110' },
    ]),
  ).toEqual({ cpu: '1500m', memory: '1Gi', pods: '110' });
});

test('the default VPC is divided as Cluster API divides it', () => {
  expect([0, 1, 2].map((zone) => subnetRanges('10.0.0.0/16', zone))).toEqual([
    { public: '10.0.0.0/20', private: '10.0.64.0/18' },
    { public: '10.0.16.0/20', private: '10.0.128.0/18' },
    { public: '10.0.32.0/20', private: '10.0.192.0/18' },
  ]);
});

test('the six subnets of any VPC lie within it and apart', async () => {
  await holdsFor(fc.nat(255), fc.nat(255), fc.integer({ min: 16, max: 23 }), (a, b, bits) => {
    const vpc = `${a}.${b}.0.0/${bits}`;
    const subnets = [0, 1, 2].flatMap((zone) => Object.values(subnetRanges(vpc, zone)));
    return subnets.every(
      (subnet) =>
        overlaps(subnet, vpc) && subnets.filter((other) => overlaps(subnet, other)).length === 1,
    );
  });
});
