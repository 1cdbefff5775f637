import { harvesterMachines, type HarvesterMachine } from '../../api/harvester-machine.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { lastProviderReport } from '../conditions.ts';
import { finalizerSpellings } from '../contract.ts';
import { describePause } from '../pause.ts';
import { readHarvesterMachineInputs, type HarvesterMachineInputs } from './inputs.ts';
import { toHarvesterMachineStatus, type HarvesterMachineDetails } from './status.ts';

export const harvesterMachineLifecycle: Lifecycle<
  HarvesterMachine,
  HarvesterMachineInputs,
  HarvesterMachineDetails
> = {
  kind: harvesterMachines,
  finalizers: finalizerSpellings('harvestermachine.infrastructure.cluster.x-k8s.io'),
  needsNoFinalizer: ({ ownerName }) => ownerName === undefined,
  pauseReason: describePause,
  readInputs: readHarvesterMachineInputs,
  hasOwnConditions: true,
  toStatus: toHarvesterMachineStatus,
  lastReport: lastProviderReport,
};
