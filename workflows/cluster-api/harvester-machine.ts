import { log } from '@temporalio/workflow';
import type { VmStatus } from '../../activities/providers/harvester/vm-status.ts';
import type { Report } from '../../src/api/status.ts';
import type { HarvesterMachineDetails } from '../../src/cluster-api/harvester-machine.ts';
import type { Subject } from '../../temporal/contract.ts';
import { stalledBy } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { cloudActivity, onHarvester } from './activities.ts';

type MachinePass = Pass<'HarvesterMachine'>;
type MachineReport = Report<HarvesterMachineDetails>;

/** The VM of one of Cluster API's Machines. The VM monitor wakes it when that VM changes. */
export const harvesterMachine = (subject: Subject<'HarvesterMachine'>): Promise<void> =>
  runLifecycle(subject, { converge: provision, finalize: remove });

async function provision(pass: MachinePass): Promise<MachineReport> {
  const {
    precondition,
    inputs: { gate, hasVm, lacksNode },
  } = pass;
  if (gate) return { state: 'NotReady', ...gate };
  if (!hasVm) {
    await pass.progress('CreatingVM', 'Creating the VM');
    await onHarvester('Create the VM').createHarvesterVm(precondition);
    return { state: 'Progressing', reason: 'VMCreated', message: 'Waiting for the VM to start' };
  }

  const vm = await onHarvester('Wait for the VM to report an address').awaitHarvesterVm(
    precondition,
  );
  if (vm.state !== 'VMRunning' || !lacksNode) return reportOn(precondition.name, vm);

  // Ready comes first: the Node cannot register until Cluster API has moved on.
  await pass.report(reportOn(precondition.name, vm));
  const latest = await cloudActivity('Give its Node the provider id')
    .nameNode(precondition, vm)
    .catch((error: unknown) =>
      log.warn('the Node was not given its provider id', { error: stalledBy(error).message }),
    );
  return reportOn(precondition.name, latest ?? vm);
}

function reportOn(
  name: string,
  { state: reason, description: remark, addresses }: VmStatus,
): MachineReport {
  const said = { reason, message: `VM ${name} ${remark}`, details: { addresses } };
  if (reason === 'MachineNotFound') {
    return {
      ...said,
      state: 'Stalled',
      message: `${said.message}; delete its Machine, and Cluster API replaces it`,
    };
  }
  return { ...said, state: reason === 'VMRunning' ? 'Ready' : 'NotReady' };
}

async function remove(pass: MachinePass): Promise<Finished> {
  await pass.progress('RemovingVM', 'Removing the VM and its disks');
  await onHarvester('Remove the VM and its disks').removeHarvesterVm(pass.precondition);
  return FINISHED;
}
