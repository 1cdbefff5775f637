import { describe, expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import { templateOf } from '../../../activities/providers/vsphere/preflight.ts';
import { atVersion, blueprintOf, pathTo } from '../../../src/clusters/blueprint/blueprint.ts';
import { planClaim } from '../../../src/clusters/claims/claim-plan.ts';
import { accountOn, claimOn, hubWith } from './claims.ts';

const [FIRST, BETWEEN, LAST] = ['v1.32.3', 'v1.33.4', 'v1.34.3'];
const imagesOf = (...versions) => versions.map((version) => ({ version, name: `node-${version}` }));

describe.for([
  {
    provider: 'vSphere',
    claim: { providerVsphereSpec: { vcenterKcpIp: '192.0.2.10' } },
    bootImageOf: templateOf,
  },
  {
    provider: 'Harvester',
    bootImageOf: ({ cluster }, role) => cluster.spec.harvester[role].volumes[0].imageName,
  },
])('an upgrade by two minor versions on $provider', ({ provider, claim, bootImageOf }) => {
  /** A cluster that was built on the first version, and whose spec asks for the last. */
  async function upgrading(images) {
    const hub = hubWith(accountOn(provider, { images }));
    const request = claimOn(provider, { ...claim, version: FIRST });
    const { account, spec } = await planClaim(request, hub, platforms);
    const cluster = {
      metadata: request.metadata,
      spec: { ...spec, version: LAST },
      status: { version: FIRST, controlPlaneVersion: FIRST },
    };
    return blueprintOf(cluster, account, platforms);
  }

  test.for(['master', 'worker'])(
    "boots each version's %s from that version's image",
    async (role) => {
      const blueprint = await upgrading(imagesOf(FIRST, BETWEEN, LAST));
      const path = pathTo(blueprint, LAST);
      expect(path).toEqual([BETWEEN, LAST]);
      expect(
        [FIRST, ...path].map((version) => bootImageOf(atVersion(blueprint, version), role)),
      ).toEqual(['node-v1.32.3', 'node-v1.33.4', 'node-v1.34.3']);
    },
  );

  test('is refused if the account has no image for the version between', async () => {
    const blueprint = await upgrading(imagesOf(FIRST, LAST));
    expect(() => pathTo(blueprint, LAST)).toThrow('1.33');
  });
});
