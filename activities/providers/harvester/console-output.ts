import { pods } from '../../../src/kube/builtin.ts';
import { newestFirst } from '../../../src/kube/objects.ts';
import { pathOf } from '../../../src/kube/paths.ts';
import { vmInstances } from './resources.ts';
import type { HarvesterSession } from './session.ts';
import type { VmIdentity } from './vm-manifest.ts';
import { findVm } from './vms.ts';

/** KubeVirt streams a VM's serial console to the log of this container, in the Pod that runs the VM. */
const LOG_QUERY = 'container=guest-console-log&tailLines=2000';

export async function fetchConsoleOutput(
  harvester: HarvesterSession,
  machine: VmIdentity,
): Promise<string | undefined> {
  const { client, target: namespace } = harvester;
  const vm = await findVm(harvester, machine);
  const instance = vm && (await client.get(vmInstances, vm.metadata));
  if (!instance) return undefined;
  const labelSelector = `kubevirt.io/created-by=${instance.metadata.uid}`;
  // A migration leaves the Pod on the former host behind.
  const [newest] = (await client.list(pods, { namespace, labelSelector })).toSorted(newestFirst);
  return newest && client.text(`${pathOf(pods, newest.metadata, 'log')}?${LOG_QUERY}`);
}
