// The provider's signer gives certificates that last seconds, so that real ones fall due and expire.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { identities, resourceSlices } from '../../../src/api/liqo.ts';
import { peerings } from '../../../src/api/peering.ts';
import { pods, signingRequests } from '../../../src/kube/builtin.ts';
import { controllersOf } from '../../../src/sandbox/clusters/control-plane.ts';
import { revive } from '../../../src/sandbox/services.ts';
import {
  applyPeering,
  certificateOf,
  clientOf,
  codeOf,
  consumer,
  CONTROL_PLANE,
  onConsumer,
  onProvider,
  provider,
  PROVIDER,
  saying,
  unpeerAll,
  untilAnswered,
  untilCode,
  untilPeered,
  verdicts,
} from '../../support/peering.ts';
import { eventually, folder, launchOf, processes, untilStatus } from '../../support/sandbox.ts';

const SIGNER = controllersOf(PROVIDER);
const LIFETIME_SECONDS = 12;
const usual = launchOf(SIGNER);
let peering;

async function restartSigner(...flags) {
  await processes.kill(SIGNER);
  await processes.start(SIGNER, { ...usual, args: [...usual.args, ...flags] });
}

const expiryOf = async (identity) => certificateOf(await clientOf(identity)).validToDate.getTime();
const listSlices = async () =>
  (await clientOf(CONTROL_PLANE)).list(resourceSlices, { namespace: onProvider().namespace });

beforeAll(() => processes.kill(SIGNER));
afterAll(async () => {
  if (!processes.isRunning('worker')) await revive(folder, 'worker');
  await unpeerAll();
  await restartSigner();
});

test('a signer that never issues is named, gets one request, and is waited for', async () => {
  peering = await applyPeering({ slices: [{ name: 'brief', resources: { cpu: 1 } }] });
  await untilStatus(
    peerings,
    peering,
    saying('AwaitingSigner', /is approved, but nothing signs it/),
  );
  expect(await provider.list(signingRequests)).toHaveLength(1);
  await restartSigner(`--cluster-signing-duration=${LIFETIME_SECONDS}s`);
  await untilPeered(peering);
});

test('at two thirds of its lifetime each kubeconfig gets a later expiry', async () => {
  await Promise.all(
    [CONTROL_PLANE, 'resourceslice-brief'].map(async (identity) => {
      const before = await expiryOf(identity);
      const after = await eventually(async () => {
        const expiry = await expiryOf(identity);
        expect(expiry).toBeGreaterThan(before);
        return expiry;
      });
      expect(after - before, 'it was not renewed early').toBeGreaterThanOrEqual(
        (LIFETIME_SECONDS * 2000) / 3,
      );
    }),
  );
});

test('after an outage that outlasted the certificates, both work again', async () => {
  await processes.kill('worker');
  await sleep(
    Math.max(await expiryOf(CONTROL_PLANE), await expiryOf('resourceslice-brief')) - Date.now(),
  );
  await untilCode(listSlices, 401);
  await revive(folder, 'worker');
  await untilCode(listSlices, 200);
  const { namespace } = (await consumer.get(resourceSlices, onConsumer('brief'))).status;
  await untilCode(
    async () => (await clientOf('resourceslice-brief')).list(pods, { namespace }),
    200,
  );
});

test('while the signer is out, a working Identity stays and status says what is late', async () => {
  await restartSigner();
  await eventually(async () => {
    for (const identity of [CONTROL_PLANE, 'resourceslice-brief']) {
      expect(await expiryOf(identity)).toBeGreaterThan(Date.now() + 3600_000);
    }
  });
  await processes.kill(SIGNER);
  const key = onConsumer('resourceslice-brief');
  const { metadata } = await consumer.patch(identities, key, {
    metadata: { annotations: { 'liqo.io/renew': 'true' } },
  });
  const before = await expiryOf(key.name);
  await untilAnswered(provider, resourceSlices, onProvider('brief'), {
    reason: 'RenewalDelayed',
    ...verdicts({ Authentication: 'Accepted', Resources: 'Accepted' }),
  });
  expect((await consumer.get(identities, key)).metadata.uid).toBe(metadata.uid);
  expect(await codeOf(listSlices())).toBe(200);
  await restartSigner();
  await eventually(async () => expect(await expiryOf(key.name)).toBeGreaterThan(before));
});
