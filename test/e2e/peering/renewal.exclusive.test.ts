// The provider's signer issues certificates that last seconds, so that a real timer renews them.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { resourceSlices } from '../../../src/api/liqo.ts';
import { pods } from '../../../src/kube/builtin.ts';
import { controllersOf } from '../../../src/sandbox/clusters/control-plane.ts';
import { revive } from '../../../src/sandbox/services.ts';
import {
  applyPeering,
  certificateOf,
  connectWithIdentity,
  CONTROL_PLANE,
  onProvider,
  provider,
  PROVIDER,
  unpeerAll,
  untilCode,
  untilPeered,
} from '../../support/peering/peering.ts';
import { eventually, folder, launchOf, processes } from '../../support/sandbox/sandbox.ts';

const SIGNER = controllersOf(PROVIDER);
const LIFETIME_SECONDS = 12;
const usual = launchOf(SIGNER);

async function restartSigner(...flags) {
  await processes.kill(SIGNER);
  await processes.start(SIGNER, { ...usual, args: [...usual.args, ...flags] });
}

const expiryOf = async (identity) =>
  certificateOf(await connectWithIdentity(identity)).validToDate.getTime();

const listSlices = async () =>
  (await connectWithIdentity(CONTROL_PLANE)).list(resourceSlices, onProvider());

describe('certificates that last seconds', () => {
  beforeAll(async () => {
    await restartSigner(`--cluster-signing-duration=${LIFETIME_SECONDS}s`);
    await untilPeered(await applyPeering({ slices: [{ name: 'brief', resources: { cpu: 1 } }] }));
  });

  afterAll(async () => {
    if (!processes.isRunning('worker')) await revive(folder, 'worker');
    await unpeerAll();
    await restartSigner();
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

  test('after an outage of the worker that outlasts the certificates, both work again', async () => {
    await processes.kill('worker');
    const { namespace } = (await provider.get(resourceSlices, onProvider('brief'))).status;
    const listPods = async () =>
      (await connectWithIdentity('resourceslice-brief')).list(pods, { namespace });
    for (const call of [listSlices, listPods]) await untilCode(call, 401);
    await revive(folder, 'worker');
    for (const call of [listSlices, listPods]) await untilCode(call, 200);
  });
});
