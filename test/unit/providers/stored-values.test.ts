// stored-values.json holds what an earlier release computed for these claims, and hubs have stored.
// Do not regenerate it: a changed shape replaces every machine, and a changed imageFor may change the image.
import { expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import {
  atVersion,
  blueprintOf,
  imageVersionsOf,
  rangesOf,
} from '../../../src/clusters/blueprint/blueprint.ts';
import { descriptionOf } from '../../../src/clusters/blueprint/description.ts';
import { planClaim } from '../../../src/clusters/claims/claim-plan.ts';
import {
  fetchImageChoiceDigest,
  shapeDigestsOf,
} from '../../../src/clusters/provisioned/digests.ts';
import { CLAIMS, hubObjects, readerOf } from './claims.ts';
import expected from './stored-values.json' with { type: 'json' };

const hub = readerOf(hubObjects());

async function digestsOf(blueprint) {
  const { cluster, platform } = blueprint;
  const variants = [blueprint, atVersion(blueprint, 'v1.33.4'), atVersion(blueprint, 'v1.34.3')];
  return {
    shapes: shapeDigestsOf(cluster, platform),
    imageVersions: JSON.stringify(imageVersionsOf(cluster, platform)),
    imageFor: await Promise.all(variants.map((variant) => fetchImageChoiceDigest(variant, hub))),
  };
}

test.for(Object.keys(CLAIMS))(
  'a claim on %s gives the spec and the digests that hubs have stored',
  async (name) => {
    const claim = CLAIMS[name];
    const { account, spec } = await planClaim(claim, hub, platforms);
    const cluster = {
      metadata: claim.metadata,
      spec: { ...spec, id: '0123456789abcdef', claim: { name: 'dev' } },
      status: { endpoint: '192.0.2.10:6443' },
    };
    const blueprint = blueprintOf(cluster, account, platforms);
    const withImage = { ...cluster, spec: { ...cluster.spec, image: 'custom' } };
    expect({
      spec,
      region: blueprint.platform.regionOf(cluster.spec),
      ranges: rangesOf(blueprint),
      description: descriptionOf(cluster, blueprint.platform),
      digests: await digestsOf(blueprint),
      digestsWithImage: await digestsOf({ ...blueprint, cluster: withImage }),
    }).toEqual(expected[name]);
  },
);
