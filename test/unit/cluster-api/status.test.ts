import { describe, expect, test } from 'vitest';
import { lastProviderReport } from '../../../src/cluster-api/conditions.ts';
import { toHarvesterClusterStatus } from '../../../src/cluster-api/harvester-cluster/status.ts';
import { toHarvesterMachineStatus } from '../../../src/cluster-api/harvester-machine/status.ts';

const [EARLIER, LATER] = ['2030-01-01T00:00:00Z', '2030-01-02T00:00:00Z'];
const report = (state, reason, details) => ({
  state,
  reason,
  message: `because of ${reason}`,
  details,
});
const conditionOf = ({ conditions }, type) => conditions.find((each) => each.type === type);
const trueTypesOf = ({ conditions }) =>
  conditions.filter(({ status }) => status === 'True').map(({ type }) => type);

describe("a HarvesterCluster's status", () => {
  const statusFor = (given, status, now = EARLIER) =>
    toHarvesterClusterStatus(
      { metadata: { generation: 3 }, spec: { loadBalancerConfig: { ipamType: 'dhcp' } }, status },
      given,
      now,
    );
  const READY = statusFor(report('Ready', 'Provisioned', {}));

  test.each([
    ['Progressing', 'Info', 'InfrastructureProvisioningInProgress'],
    ['Stalled', 'Error', 'InfrastructureProvisioningFailed'],
  ])('shows the steps before a step that is %s as True', (state, severity, overall) => {
    const status = statusFor(report(state, 'SomeReason', { step: 'CloudProviderConfigReady' }));
    expect(trueTypesOf(status).slice(1)).toEqual([
      'HarvesterConnectionReady',
      'TargetNamespaceReady',
    ]);
    expect(conditionOf(status, 'CloudProviderConfigReady')).toMatchObject({
      status: 'False',
      reason: 'SomeReason',
      severity,
    });
    expect(conditionOf(status, 'InfrastructureReady').reason).toBe(overall);
    expect(status.ready).toBe(false);
  });

  test('shows a missing identity as a failure only before the cluster is provisioned', () => {
    const missing = report('Stalled', 'IdentitySecretUnavailable', {
      step: 'HarvesterConnectionReady',
    });
    const [early, late] = [statusFor(missing), statusFor(missing, READY)];
    expect(early.failureReason).toBe('IdentitySecretUnavailable');
    expect(conditionOf(early, 'HarvesterConnectionReady').reason).toBe(
      'HarvesterAuthenticationFailed',
    );
    expect(late).toMatchObject({
      ready: false,
      initialization: { provisioned: true },
      failureReason: undefined,
    });
  });

  test('has no empty message, which the original schema refuses', () => {
    expect(conditionOf(READY, 'LoadBalancerReady')).toStrictEqual({
      type: 'LoadBalancerReady',
      status: 'True',
      reason: 'LoadBalancerReady',
      observedGeneration: 3,
      lastTransitionTime: EARLIER,
    });
    expect(READY.conditions.map(({ message }) => message)).not.toContain('');
  });

  test('moves the time only of a condition whose status changes', () => {
    const status = statusFor(
      report('Stalled', 'AddressFixed', { step: 'LoadBalancerReady' }),
      READY,
      LATER,
    );
    const moved = status.conditions.filter(
      ({ lastTransitionTime }) => lastTransitionTime === LATER,
    );
    expect(moved.map(({ type }) => type)).toEqual([
      'Ready',
      'Stalled',
      'LoadBalancerReady',
      'InfrastructureReady',
    ]);
  });

  test('changes only the Paused condition for a pause', () => {
    const paused = report('Paused', 'Paused');
    const status = statusFor(paused, READY, LATER);
    const others = ({ conditions, ...rest }) => [
      rest,
      conditions.filter(({ type }) => type !== 'Paused'),
    ];
    expect(others(status)).toEqual(others(READY));
    expect(lastProviderReport({ status })).toEqual(paused);
  });
});

describe("a HarvesterMachine's status", () => {
  const statusFor = (given, status) =>
    toHarvesterMachineStatus(
      { metadata: {}, spec: { providerID: 'harvester://uid' }, status },
      given,
      EARLIER,
    );
  const RUNNING = statusFor(report('Ready', 'VMRunning', { addresses: ['192.0.2.1'] }));

  test.each([
    ['its VM stops', report('NotReady', 'VMStopped', { addresses: [] }), false, undefined],
    [
      'its VM is deleted',
      report('Stalled', 'MachineNotFound', { addresses: [] }),
      false,
      'MachineNotFound',
    ],
    [
      'Harvester does not answer',
      report('Progressing', 'HarvesterConnectionFailed'),
      true,
      undefined,
    ],
  ])(
    'stays provisioned when %s, and is ready only if the VM last had an address',
    (_when, given, ready, failureReason) => {
      expect(statusFor(given, RUNNING)).toMatchObject({
        initialization: { provisioned: true },
        ready,
        failureReason,
        addresses: ready ? [{ type: 'ExternalIP', address: '192.0.2.1' }] : [],
      });
    },
  );

  test('is not provisioned until its VM has had an address', () => {
    expect(statusFor(report('NotReady', 'NoAddress', { addresses: [] })).initialization).toEqual({
      provisioned: false,
    });
  });

  test.each([
    ['WaitingForOwner', 'False'],
    ['WaitingForCluster', 'False'],
    ['WaitingForBootstrapData', 'True'],
  ])('with the reason %s has InfrastructureReady %s', (reason, expected) => {
    expect(conditionOf(statusFor(report('NotReady', reason)), 'InfrastructureReady').status).toBe(
      expected,
    );
  });
});
