import { setTimeout as sleep } from 'node:timers/promises';
import { referrerOf, vmIdentityOf } from '../../activities/cluster-api/identities.ts';
import { virtualMachines, vmInstances } from '../../activities/providers/harvester/resources.ts';
import { withHarvester } from '../../activities/providers/harvester/session.ts';
import { vmStatusOf } from '../../activities/providers/harvester/vm-status.ts';
import { isVmOf } from '../../activities/providers/harvester/vms.ts';
import type { HarvesterMachine } from '../../src/api/harvester-machine.ts';
import { harvesterMachineLifecycle } from '../../src/cluster-api/harvester-machine/lifecycle.ts';
import { digest } from '../../src/common/digest.ts';
import { messageOf } from '../../src/common/failures.ts';
import { subjectOf } from '../../src/runtime/lifecycle.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import type { ProcessContext } from '../process-context.ts';
import { Signaller } from '../signals/signaller.ts';

/** The reasons that a run ends with once it has checked its VM. */
const SETTLED = ['VMRunning', 'VMStopped', 'VMStarting', 'NoAddress'];

/**
 * Wakes a HarvesterMachine when its VM's state or addresses differ from its status. One round makes
 * two list requests for each Harvester namespace in use, however many machines are there.
 */
export class VmMonitor {
  readonly #context: ProcessContext;
  readonly #signaller: Signaller;
  /** The Harvester namespaces that are being listed, so that one that does not answer delays no other. */
  readonly #busy = new Set<string>();

  constructor(context: ProcessContext, signaller: Signaller) {
    this.#context = context;
    this.#signaller = signaller;
  }

  async run(listMachines: () => Iterable<HarvesterMachine>, intervalMs: number): Promise<void> {
    const { log, signal } = this.#context;
    while (!signal.aborted) {
      const settled = [...listMachines()].filter((machine) =>
        SETTLED.includes(lastReportOf(harvesterMachineLifecycle, machine)?.reason ?? ''),
      );
      const byPlace = Map.groupBy(settled, ({ metadata, status }) =>
        digest([metadata.namespace, status?.home]),
      );
      for (const [place, machines] of byPlace) {
        if (this.#busy.has(place)) continue;
        this.#busy.add(place);
        this.#compare(machines)
          .catch((error: unknown) =>
            log.warn(
              { namespace: machines[0]?.metadata.namespace, error: messageOf(error) },
              'could not list VMs',
            ),
          )
          .finally(() => this.#busy.delete(place));
      }
      await sleep(intervalMs, undefined, { signal }).catch(() => undefined);
    }
  }

  async #compare(machines: HarvesterMachine[]): Promise<void> {
    const { hub, signal } = this.#context;
    const [first] = machines;
    const home = first?.status?.home;
    if (!first || !home) return;
    const within = { namespace: home.targetNamespace };
    const referrer = referrerOf(first);
    const [vms, instances] = await withHarvester(
      { hub, location: home, referrer, signal },
      ({ client }) =>
        Promise.all([client.list(virtualMachines, within), client.list(vmInstances, within)]),
    );
    for (const machine of machines) {
      const isNamesake = ({ metadata }: { metadata: { name: string } }): boolean =>
        metadata.name === machine.metadata.name;
      const vm = vms.find((each) => isNamesake(each) && isVmOf(vmIdentityOf(machine), each));
      const { state, addresses } = vmStatusOf(vm, instances.find(isNamesake));
      const recorded = machine.status?.addresses?.map(({ address }) => address) ?? [];
      if (
        state !== lastReportOf(harvesterMachineLifecycle, machine)?.reason ||
        addresses.join() !== recorded.join()
      ) {
        this.#signaller.wake(subjectOf(harvesterMachineLifecycle, machine));
      }
    }
  }
}
