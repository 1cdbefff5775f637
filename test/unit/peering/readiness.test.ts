// What a cluster and a slice must show before they count as Ready, where neither cluster runs Liqo.
import { beforeEach, expect, test } from 'vitest';
import { resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { annotations } from '../../../src/api/names.ts';
import { peerings } from '../../../src/api/peering.ts';
import { pods } from '../../../src/kube/builtin.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { loginOf } from '../../../src/peering/credentials/principals.ts';
import { withSliceCondition } from '../../../src/peering/slices/status.ts';
import {
  CONSUMER,
  onConsumer,
  onProvider,
  PROVIDER,
  startFleet,
} from '../../support/peering/memory/fleet.ts';

const BATCH = { name: 'batch', resources: { cpu: 1, pods: 1 } };
const PEERED = { state: 'Ready', reason: 'Peered' };
let fleet;

beforeEach(async () => {
  fleet = await startFleet();
});

test("a slice is Ready only once the provider admits a Pod from the slice's own user", async () => {
  const provider = fleet.servers[PROVIDER];
  const users = new Set();
  let isRefusing = true;
  provider.admit = ({ kind }, user) => {
    if (kind !== 'Pod') return;
    users.add(user);
    if (isRefusing) throw new ApiError(403, { message: 'no guests today' });
  };
  const refused = { reason: 'CannotRunPods', message: expect.stringContaining('no guests today') };
  expect(await fleet.peer({ slices: [BATCH] })).toMatchObject({ state: 'NotReady', ...refused });
  expect(await fleet.sliceStatus('batch')).toMatchObject({ phase: 'NotReady', ...refused });

  isRefusing = false;
  await fleet.advance(30_000);
  expect(await fleet.peeringReport()).toMatchObject(PEERED);
  expect([...users]).toEqual([loginOf({ consumer: CONSUMER, slice: 'batch' }).user]);
  expect(provider.all('pods')).toEqual([]);
});

test('a trial that fails again for the same cause changes no status, and wakes nothing else', async () => {
  await fleet.peer({ slices: [{ name: 'empty', resources: { pods: 0 } }] });
  const before = await fleet.sliceStatus('empty');
  expect(before.reason).toBe('CannotRunPods');
  await fleet.advance(30_000);
  expect(await fleet.sliceStatus('empty')).toEqual(before);
  expect(fleet.passes).toEqual([expect.stringContaining('empty')]);
});

test("a slice passes although it has a Pod with the trial's name", async () => {
  await fleet.peer({ slices: [{ name: 'batch' }], certificateLifetimeSeconds: 3600 });
  const { namespace } = await fleet.sliceStatus('batch');
  await fleet.provider.create(pods, { metadata: { namespace, name: 'slipway-trial' } });
  await fleet.advance(3000_000);
  expect(await fleet.peeringReport()).toMatchObject(PEERED);
});

test('a slice whose own Pods fill its quota stays Ready when its certificate is renewed', async () => {
  await fleet.peer({ slices: [BATCH], certificateLifetimeSeconds: 3600 });
  const { namespace, authParams } = await fleet.sliceStatus('batch');
  await fleet.provider.create(pods, { metadata: { namespace, name: 'work' } });
  await fleet.advance(3000_000);
  expect((await fleet.sliceStatus('batch')).authParams).not.toEqual(authParams);
  expect(await fleet.peeringReport()).toMatchObject(PEERED);
});

test('a cordoned slice that runs nothing is not Ready, until the cordon is lifted', async () => {
  const setCondition = async (tenantCondition) => {
    await fleet.provider.patch(tenants, onProvider(CONSUMER), { spec: { tenantCondition } });
    await fleet.settle();
    return fleet.peeringReport();
  };
  await fleet.peer({ slices: [BATCH] });
  expect(await setCondition('Cordoned')).toMatchObject({
    reason: 'CannotRunPods',
    message: expect.stringContaining('cordoned'),
  });
  expect(await setCondition('Active')).toMatchObject(PEERED);
});

test("another controller's grant is not Ready without a namespace in which the slice has rights", async () => {
  await fleet.peer({ slices: [{ name: 'odd', class: 'platinum' }] });
  const answer = async (status) => {
    await fleet.provider.patch(resourceSlices, onProvider('odd'), { status }, 'status');
    const metadata = { annotations: { [annotations.retry]: Object.keys(status).join() } };
    await fleet.provider.patch(resourceSlices, onProvider('odd'), { metadata });
    await fleet.settle();
    return fleet.peeringReport();
  };
  const copy = await fleet.provider.get(resourceSlices, onProvider('odd'));
  const conditions = withSliceCondition(copy, 'Resources', 'Accepted');
  expect(await answer({ conditions, resources: { cpu: '1' } })).toMatchObject({
    reason: 'NoNamespace',
    message: expect.stringContaining('status.namespace'),
  });
  expect(await answer({ namespace: 'elsewhere' })).toMatchObject({ reason: 'CannotRunPods' });
});

test('a slice that was paused before its check is not called Ready', async () => {
  await fleet.peer({ slices: [{ name: 'empty', resources: { pods: 0 } }] });
  const status = { phase: 'Paused', reason: 'Paused', message: 'left alone' };
  const metadata = { annotations: { [annotations.paused]: 'true' } };
  await fleet.consumer.patch(resourceSlices, onConsumer('empty'), { metadata, status });
  await fleet.settle();
  expect(await fleet.peeringReport()).toMatchObject({
    state: 'NotReady',
    reason: 'SlicePaused',
    message: 'Slice empty: left alone',
  });
});

test.each([CONSUMER, PROVIDER])(
  'a Peering stalls while %s is older than Kubernetes 1.30, and writes nothing there',
  async (name) => {
    const server = fleet.servers[name];
    server.version = 'v1.29.15-eks-5e0fdde';
    expect(await fleet.peer()).toMatchObject({
      state: 'Stalled',
      reason: 'UnsupportedVersion',
      message: expect.stringMatching(`${name} runs Kubernetes v1.29.15.* 1.30 or later`),
    });
    expect(server.memory.objects.size).toBe(0);

    server.version = 'v1.30.0';
    const metadata = { annotations: { [annotations.retry]: 'upgraded' } };
    await fleet.hub.patch(peerings, { name: 'main' }, { metadata });
    await fleet.settle();
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
  },
);

test('a member that runs Liqo may be older, since Slipway installs nothing there', async () => {
  fleet.servers[PROVIDER].version = 'v1.28.0';
  await fleet.runLiqo(PROVIDER);
  expect(await fleet.peer()).toMatchObject(PEERED);
});
