// Two kinds that exist only where Liqo runs. Slipway writes them there, and installs no CRD for them.
import { namespaced, type Pod } from '../kube/builtin.ts';
import type { KubeObject } from '../kube/objects.ts';

const API_VERSION = 'offloading.liqo.io/v1beta1';

export type MappingPhase = 'Accepted' | 'CreationLoopBackOff' | 'Terminating';

/** Liqo creates each namespace that the map lists, and binds the consumer's slices there. It deletes them with the map. */
export interface NamespaceMap extends KubeObject {
  /** The names of the namespaces on the provider, by their names on the consumer. */
  spec?: { desiredMapping?: Record<string, string> };
  status?: { currentMapping?: Record<string, { phase?: MappingPhase }> };
}

/** Liqo lets no consumer create a Pod. It creates the Pod itself, from a ShadowPod that fits the slice's grant. */
export interface ShadowPod extends KubeObject {
  spec: { pod: Pod['spec'] };
}

export const namespaceMaps = namespaced<NamespaceMap>(API_VERSION, 'NamespaceMap');
export const shadowPods = namespaced<ShadowPod>(API_VERSION, 'ShadowPod');
