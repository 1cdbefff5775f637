import type { HarvesterMachine } from '../../api/harvester-machine.ts';
import type { Report } from '../../api/status.ts';
import { providerConditions, type StepCondition } from '../conditions.ts';

/** Only a report that follows a read of the VM has details. */
export interface HarvesterMachineDetails {
  addresses: string[];
}

const REASONS_BEFORE_INFRASTRUCTURE = ['WaitingForOwner', 'WaitingForCluster'];

export function toHarvesterMachineStatus(
  machine: HarvesterMachine,
  report: Report<HarvesterMachineDetails>,
  now: string,
): HarvesterMachine['status'] {
  const { status = {} } = machine;
  const conditions = providerConditions(machine, report, stepConditions(machine, report), now);
  if (report.state === 'Paused') return { ...status, conditions };
  const addresses = report.details?.addresses.map((address) => ({
    type: 'ExternalIP' as const,
    address,
  }));
  // An outage of Harvester says nothing about the VM, so a report without details leaves `ready` as it is.
  const ready = addresses ? addresses.length > 0 : (status.ready ?? false);
  const failure = report.reason === 'MachineNotFound' ? report : undefined;
  return {
    ...status,
    ready,
    initialization: { provisioned: ready || (status.initialization?.provisioned ?? false) },
    addresses: addresses ?? status.addresses,
    failureReason: failure?.reason,
    failureMessage: failure?.message,
    conditions,
  };
}

function stepConditions(
  { spec, status }: HarvesterMachine,
  { state, reason, message }: Report<unknown>,
): StepCondition[] {
  if (REASONS_BEFORE_INFRASTRUCTURE.includes(reason)) {
    const problem = { reason: 'InfrastructureProvisioningInProgress', message };
    return [{ type: 'InfrastructureReady', problem }];
  }
  const vmReason = state === 'Stalled' ? 'VMProvisioningFailed' : 'VMProvisioningInProgress';
  const conditions: StepCondition[] = [
    { type: 'InfrastructureReady' },
    {
      type: 'VMProvisioningReady',
      problem: state === 'Ready' ? undefined : { reason: vmReason, message },
    },
  ];
  if (status?.allocatedIPAddress) conditions.push({ type: 'VMIPAllocated' });
  if (spec.providerID) {
    const problem = reason === 'MachineNotFound' ? { reason, message } : undefined;
    conditions.push({ type: 'MachineCreated', problem });
  }
  return conditions;
}
