// What a provider offers: resources in total, and classes of slice.
import type { ResourceSlice } from '../../api/liqo.ts';
import type { PeeringSettings } from '../../api/peering-settings.ts';
import type { PeerScope } from '../peers/scope.ts';
import type { Resources } from './resources.ts';

export type SliceClass = NonNullable<PeeringSettings['classes']>[number];

export const DEFAULT_CLASS = 'default';

export const DEFAULT_RESOURCES = {
  cpu: '4',
  memory: '8Gi',
  pods: '110',
  'ephemeral-storage': '20Gi',
};

export const offerOf = ({ cluster, settings }: PeerScope): Resources => ({
  ...cluster.status?.allocatable,
  ...settings.offer,
});

export const classNameOf = ({ spec }: ResourceSlice): string => spec?.class || DEFAULT_CLASS;

/** Undefined if the provider has no such class. Another controller may then answer the slice. */
export function findSliceClass(
  { settings }: PeerScope,
  slice: ResourceSlice,
): SliceClass | undefined {
  const name = classNameOf(slice);
  const listed = settings.classes?.find((sliceClass) => sliceClass.name === name);
  return listed ?? (name === DEFAULT_CLASS ? { name } : undefined);
}

export const defaultResourcesOf = ({ defaults }: SliceClass): Resources => ({
  ...DEFAULT_RESOURCES,
  ...defaults,
});
