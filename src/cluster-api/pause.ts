import type { KubeObject } from '../kube/objects.ts';
import { capi, type CapiCluster } from './contract.ts';

/** The two ways in which Cluster API pauses a provider's object. */
export interface PauseInputs {
  hasPauseAnnotation: boolean;
  /** The name of the object's Cluster, if that has `spec.paused`. */
  pausedCluster?: string;
}

export const pauseInputsOf = (
  { metadata }: KubeObject,
  cluster: CapiCluster | undefined,
): PauseInputs => ({
  hasPauseAnnotation: metadata.annotations?.[capi.paused] !== undefined,
  pausedCluster: cluster?.spec?.paused ? cluster.metadata.name : undefined,
});

export function describePause({
  hasPauseAnnotation,
  pausedCluster,
}: PauseInputs): string | undefined {
  if (hasPauseAnnotation) return `Paused by the annotation ${capi.paused}`;
  return pausedCluster && `Paused by spec.paused of Cluster ${pausedCluster}`;
}
