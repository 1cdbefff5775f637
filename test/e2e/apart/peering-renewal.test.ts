// The provider's signer issues certificates that last seconds, so that a real timer renews them.
import { afterAll, expect, test } from 'vitest';
import { controllersOf } from '../../../src/sandbox/clusters/control-plane.ts';
import {
  applyPeering,
  certificateOf,
  clientOf,
  CONTROL_PLANE,
  PROVIDER,
  unpeerAll,
  untilPeered,
} from '../../support/peering.ts';
import { eventually, launchOf, processes } from '../../support/sandbox.ts';

const SIGNER = controllersOf(PROVIDER);
const LIFETIME_SECONDS = 12;
const usual = launchOf(SIGNER);

async function restartSigner(...flags) {
  await processes.kill(SIGNER);
  await processes.start(SIGNER, { ...usual, args: [...usual.args, ...flags] });
}

const expiryOf = async (identity) => certificateOf(await clientOf(identity)).validToDate.getTime();

afterAll(async () => {
  await unpeerAll();
  await restartSigner();
});

test('at two thirds of its lifetime each kubeconfig gets a later expiry', async () => {
  await restartSigner(`--cluster-signing-duration=${LIFETIME_SECONDS}s`);
  await untilPeered(await applyPeering({ slices: [{ name: 'brief', resources: { cpu: 1 } }] }));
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
