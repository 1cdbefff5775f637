import { PLATFORMS } from '../../api/constants.ts';
import type { InfrastructureStatus } from '../../api/infrastructure.ts';
import { labels } from '../../api/names.ts';
import { platformTypeOf } from './platform-status.ts';

/**
 * The labels that an Infrastructure gives its Cluster. A member may run a later OpenShift, so a value
 * that this release does not know must still make a valid label.
 */
export function placementLabels(
  status: Partial<InfrastructureStatus> | undefined,
): Record<string, string> | undefined {
  const platform = platformTypeOf(status);
  if (!status || !platform) return undefined;
  const topology = (value = 'HighlyAvailable'): string =>
    /^[A-Za-z]{1,63}$/.test(value) ? value : 'Unknown';
  return {
    [labels.platform]: PLATFORMS.includes(platform) ? platform : 'None',
    [labels.controlPlaneTopology]: topology(status.controlPlaneTopology),
    [labels.infrastructureTopology]: topology(status.infrastructureTopology),
  };
}
