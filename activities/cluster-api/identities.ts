// How the provider's objects are identified on Harvester, and in messages.
import type { HarvesterCluster } from '../../src/api/harvester-cluster.ts';
import type { HarvesterMachine } from '../../src/api/harvester-machine.ts';
import { digest } from '../../src/common/digest.ts';
import { keyText, type KubeObject, type NamespacedObject } from '../../src/kube/objects.ts';
import type { Referrer } from '../../src/runtime/references.ts';
import { workflowIdOf } from '../../temporal/contract.ts';
import type { GuestCluster } from '../providers/harvester/marks.ts';
import type { VmIdentity } from '../providers/harvester/vm-manifest.ts';

export const referrerOf = ({ kind, metadata }: NamespacedObject): Referrer => ({
  name: `${kind} ${metadata.name}`,
  namespace: metadata.namespace,
});

/** The id comes from the name and not from the UID, so that it survives `clusterctl move`. */
export const guestClusterOf = (
  { metadata }: HarvesterCluster,
  owner: KubeObject | undefined,
): GuestCluster => ({
  id: digest(keyText(metadata)),
  namespace: metadata.namespace,
  name: metadata.name,
  clusterName: owner?.metadata.name ?? metadata.name,
});

/** The original provider may have copied a Node's own id, which names no VM. */
export const hasForeignProviderId = ({ spec: { providerID } }: HarvesterMachine): boolean =>
  Boolean(providerID && !providerID.startsWith('harvester://'));

export function vmIdentityOf(machine: HarvesterMachine): VmIdentity {
  const { namespace, name } = machine.metadata;
  return {
    name,
    owner: workflowIdOf({ kind: 'HarvesterMachine', namespace, name }),
    // A template may hold an empty provider id.
    providerID: hasForeignProviderId(machine) ? undefined : machine.spec.providerID || undefined,
  };
}
