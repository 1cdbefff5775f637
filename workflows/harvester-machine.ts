import { log } from '@temporalio/workflow';
import type { VmStanding } from '../src/domain/harvester.ts';
import type { Report } from '../src/domain/status.ts';
import type { HarvesterMachineDetails } from '../src/lifecycles/harvester-machine.ts';
import type { Subject } from '../temporal/contract.ts';
import { stalledBy } from './failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from './lifecycle.ts';
import { inCloud, onHarvester } from './steps.ts';

type MachinePass = Pass<'HarvesterMachine'>;
type MachineReport = Report<HarvesterMachineDetails>;

/** The VM of one of Cluster API's Machines. The VM monitor wakes it when that VM changes. */
export const harvesterMachine = (subject: Subject<'HarvesterMachine'>): Promise<void> =>
  runLifecycle(subject, { converge: provision, finalize: remove });

async function provision(pass: MachinePass): Promise<MachineReport> {
  const {
    ticket,
    facts: { gate, hasVm, lacksNode },
  } = pass;
  if (gate) return { state: 'NotReady', ...gate };
  if (!hasVm) {
    await pass.progress('CreatingVM', 'Creating the VM');
    await onHarvester('Create the VM').createHarvesterVm(ticket);
    return { state: 'Progressing', reason: 'VMCreated', message: 'Waiting for the VM to start' };
  }

  const vm = await onHarvester('Wait for the VM to report an address').awaitHarvesterVm(ticket);
  if (vm.state !== 'VMRunning' || !lacksNode) return reportOn(ticket.name, vm);

  // Ready comes first: the Node cannot register until Cluster API has moved on.
  await pass.report(reportOn(ticket.name, vm));
  const latest = await inCloud('Give its Node the provider id')
    .nameNode(ticket, vm)
    .catch((error: unknown) =>
      log.warn('the Node was not given its provider id', { error: stalledBy(error).message }),
    );
  return reportOn(ticket.name, latest ?? vm);
}

function reportOn(name: string, { state: reason, remark, addresses }: VmStanding): MachineReport {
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
  await onHarvester('Remove the VM and its disks').removeHarvesterVm(pass.ticket);
  return FINISHED;
}
