// Until a node has a network plugin, it starts only Pods that are on the host's network.
import type { CloudAccount } from '../../api/cloud-account.ts';
import { valueAt } from '../../common/json.ts';
import { isJobOrPod, podTemplateOf } from '../../delivery/content/workload.ts';
import type { Manifest } from '../../kube/objects.ts';

export const isOnHostNetwork = (workload: Manifest): boolean =>
  valueAt(podTemplateOf(workload), 'spec', 'hostNetwork') === true;

/** Slipway waits for such a hook to end, and it cannot even start without a network plugin. */
export const needsPodNetwork = (hook: Manifest): boolean =>
  isJobOrPod(hook) && !isOnHostNetwork(hook);

/** An account's own files and commands can install anything. */
export function customizesMachines({ spec }: CloudAccount): boolean {
  const { files = [], preKubeadmCommands = [], postKubeadmCommands = [] } = spec.machines ?? {};
  return files.length + preKubeadmCommands.length + postKubeadmCommands.length > 0;
}
