// A Peering lets one member, the consumer, use a slice of another, the provider.
import { afterEach, expect, test } from 'vitest';
import { resourceSlices } from '../../src/api/liqo.ts';
import { pods, secrets } from '../../src/kube/builtin.ts';
import {
  applyPeering,
  certificateOf,
  connectWithIdentity,
  codeOf,
  CONTROL_PLANE,
  onProvider,
  pod,
  provider,
  unpeer,
  unpeerAll,
  untilCode,
  untilNoPeerObjects,
  untilPeered,
} from '../support/peering/peering.ts';
import { eventually, slipwayOk } from '../support/sandbox/sandbox.ts';

afterEach(unpeerAll);

test('a consumer may run Pods within its slice and nothing else, until the Peering is deleted', async () => {
  const slices = [{ name: 'batch', resources: { cpu: 1 } }];
  const peering = await untilPeered(await applyPeering({ slices }));
  const { namespace } = (await provider.get(resourceSlices, onProvider('batch'))).status;
  const batch = await connectWithIdentity('resourceslice-batch');

  await untilCode(() => batch.create(pods, pod(namespace, '500m')), 200);
  expect(await codeOf(batch.create(pods, pod(namespace, '1500m'))), 'past the quota').toBe(403);
  expect(await codeOf(batch.list(secrets, { namespace: 'kube-system' }))).toBe(403);

  await unpeer(peering);
  await untilCode(() => batch.list(pods, { namespace }), 403);
  await untilNoPeerObjects();
});

test('a renewal gives the consumer a new certificate that works', async () => {
  const peering = await untilPeered(await applyPeering());
  const serialNumber = async () =>
    certificateOf(await connectWithIdentity(CONTROL_PLANE)).serialNumber;
  const before = await serialNumber();

  await slipwayOk('renew', `peering/${peering.metadata.name}`);
  await eventually(async () => expect(await serialNumber()).not.toBe(before));
  const renewed = await connectWithIdentity(CONTROL_PLANE);
  expect(await codeOf(renewed.list(resourceSlices, onProvider()))).toBe(200);
});
