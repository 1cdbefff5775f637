// The labels that Kubernetes' own programs give a Node, on every platform.
import type { Labels } from '../../api/cluster-labels.ts';

export const ZONE_LABEL = 'topology.kubernetes.io/zone';
export const REGION_LABEL = 'topology.kubernetes.io/region';
export const ARCHITECTURE_LABEL = 'kubernetes.io/arch';

export const kubeletLabelsOf = (architecture: string): Labels => ({
  [ARCHITECTURE_LABEL]: architecture,
  'kubernetes.io/os': 'linux',
});
