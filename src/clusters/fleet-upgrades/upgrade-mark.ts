// The annotation that a FleetUpgrade puts on a ProvisionedCluster, in the same write as the version.
import { z } from 'zod';
import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { annotations } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { parseStoredJson } from '../../common/stored-json.ts';
import { keyText } from '../../kube/objects.ts';
import { controlsOf } from '../../runtime/stages/controls.ts';
import type { SelectedCluster } from './selection.ts';

const MAX_EXCUSED_APPLICATIONS = 200;

const markSchema = z.object({
  /** The name of the FleetUpgrade. */
  name: z.string(),
  version: z.string(),
  /** The FleetUpgrade's retry annotation when it last started this cluster. */
  retry: z.string().optional(),
  /** The Applications that were unhealthy before the upgrade, and so do not count against it. */
  excused: z.array(z.string()).default([]),
});

export type UpgradeMark = z.output<typeof markSchema>;

/** Undefined unless this FleetUpgrade has started the cluster on its current `spec.version`. */
export function upgradeMarkOn(
  { metadata }: ProvisionedCluster,
  upgrade: FleetUpgrade,
): UpgradeMark | undefined {
  const text = metadata.annotations?.[annotations.upgradedBy];
  if (!text) return undefined;
  const mark = parseStoredJson(text, markSchema, {
    source: `annotation ${annotations.upgradedBy} of ProvisionedCluster ${keyText(metadata)}`,
    remedy: 'remove the annotation',
  });
  const isOwn = mark.name === upgrade.metadata.name && mark.version === upgrade.spec.version;
  return isOwn ? mark : undefined;
}

/** The value of the annotation for a cluster that is about to be started. A retry excuses no further Applications. */
export function newUpgradeMark(
  upgrade: FleetUpgrade,
  { cluster, unhealthyApplications }: SelectedCluster,
): string {
  const mark: UpgradeMark = {
    name: upgrade.metadata.name,
    version: upgrade.spec.version,
    retry: controlsOf(upgrade.metadata).retry,
    excused:
      upgradeMarkOn(cluster, upgrade)?.excused ??
      unhealthyApplications.slice(0, MAX_EXCUSED_APPLICATIONS),
  };
  return JSON.stringify(mark);
}
