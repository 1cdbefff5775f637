import { log } from '@temporalio/workflow';
import type { VmStatus } from '../../activities/providers/harvester/vm-status.ts';
import type { Report } from '../../src/api/status.ts';
import { missingPrerequisite } from '../../src/cluster-api/harvester-machine/prerequisites.ts';
import type { HarvesterMachineDetails } from '../../src/cluster-api/harvester-machine/status.ts';
import type { Subject } from '../../temporal/contract.ts';
import { causeOf, isStepFailure } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { cloudActivity, harvesterActivity } from './activities.ts';

type MachinePass = Pass<'HarvesterMachine'>;
type MachineReport = Report<HarvesterMachineDetails>;

/** Looks after the VM of one of Cluster API's Machines. The VM monitor wakes this workflow when the VM changes. */
export const harvesterMachine = (subject: Subject<'HarvesterMachine'>): Promise<void> =>
  runLifecycle(subject, { converge: provision, finalize: remove });

async function provision(pass: MachinePass): Promise<MachineReport> {
  const { precondition, inputs } = pass;
  if (!inputs.hasVm) {
    const missing = missingPrerequisite(inputs);
    if (missing) return { state: 'NotReady', ...missing };
    await pass.progress('CreatingVM', 'Creating the VM');
    // This writes spec.providerID, which starts the next pass.
    await harvesterActivity('Create the VM').createHarvesterVm(precondition);
    return { state: 'Progressing', reason: 'VMCreated', message: 'Waiting for the VM to start' };
  }

  const vm = await harvesterActivity('Wait for the VM to report an address').awaitHarvesterVm(
    precondition,
  );
  const report = reportOn(precondition.name, vm);
  if (vm.state !== 'VMRunning' || !inputs.lacksNode) return report;

  // Ready is reported first, because the Node cannot register until Cluster API has moved on.
  await pass.report(report);
  try {
    const latest = await cloudActivity("Set the Node's provider id").setNodeProviderId(
      precondition,
      vm,
    );
    return reportOn(precondition.name, latest);
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    // The VM is fine, and a cloud provider in the cluster may still set the id.
    log.warn('the Node was not given its provider id', { error: causeOf(error) });
    return report;
  }
}

function reportOn(
  name: string,
  { state: reason, description, addresses }: VmStatus,
): MachineReport {
  const message = `VM ${name} ${description}`;
  const details = { addresses };
  if (reason === 'MachineNotFound') {
    const remedy = 'delete its Machine, and Cluster API replaces it';
    return { state: 'Stalled', reason, message: `${message}; ${remedy}`, details };
  }
  return { state: reason === 'VMRunning' ? 'Ready' : 'NotReady', reason, message, details };
}

async function remove(pass: MachinePass): Promise<Finished> {
  await pass.progress('RemovingVM', 'Removing the VM and its disks');
  await harvesterActivity('Remove the VM and its disks, and release its address').removeHarvesterVm(
    pass.precondition,
  );
  return FINISHED;
}
