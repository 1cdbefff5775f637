// This keeps a member and the worker busy, so it has the sandbox to itself.
import { randomBytes } from 'node:crypto';
import { afterEach, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import { createDistribution, removeDeliveries } from '../../support/delivery/deliveries.ts';
import { configMap, to } from '../../support/delivery/distributions.ts';
import { members, untilStatus } from '../../support/sandbox/sandbox.ts';
import { teamFor } from '../../support/sources/access.ts';
import { startGitServer } from '../../support/sources/servers.ts';

const { 'member-1': one } = members;

afterEach(removeDeliveries);

test('a source of 8 MB and 2,000 objects is delivered', { timeout: 300_000 }, async () => {
  await using git = await startGitServer();
  const mapOf = (index) =>
    JSON.stringify(
      configMap({ text: randomBytes(3200).toString('base64') }, { name: `map-${index}` }),
    );
  const files = Object.fromEntries(
    Array.from({ length: 20 }, (_, file) => [
      `maps-${file}.yaml`,
      Array.from({ length: 100 }, (__, index) => mapOf(file * 100 + index)).join('\n---\n'),
    ]),
  );
  expect(Object.values(files).join('').length).toBeGreaterThan(8 * 1024 * 1024);
  await git.commit('large', files);
  const source = { git: { url: git.urlOf('large') } };
  const namespace = await teamFor(git.url);
  const large = await createDistribution({ source, targets: to('member-1') }, { namespace });
  await untilStatus(distributions, large, { phase: 'Ready' }, 200_000);
  const delivered = await one.list(metadataOf(configMaps), {
    namespace,
    labelSelector: 'slipway.dev/owner',
  });
  expect(delivered).toHaveLength(2000);
});
