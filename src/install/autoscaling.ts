// What the install option for autoscaling adds to a hub.
import { AUTOSCALER_SETTINGS, DEFAULT_AUTOSCALER_REPOSITORY } from '../api/autoscaler.ts';
import { managedBySlipway } from '../api/names.ts';
import { configMaps } from '../kube/builtin.ts';
import type { Manifest } from '../kube/objects.ts';
import { autoscalingBinding } from './roles.ts';

export interface AutoscalerImageOptions {
  autoscalerRepository?: string;
  /** Tags, separated by commas. Each replaces Slipway's choice for its minor version. */
  autoscalerTags?: string;
}

/** In this order, so that Slipway has the rights by the time that it sees the settings. */
export const autoscalingManifests = ({
  autoscalerRepository = DEFAULT_AUTOSCALER_REPOSITORY,
  autoscalerTags = '',
}: AutoscalerImageOptions = {}): Manifest[] => [
  autoscalingBinding,
  {
    apiVersion: configMaps.apiVersion,
    kind: configMaps.kind,
    metadata: { ...AUTOSCALER_SETTINGS, labels: managedBySlipway },
    data: { repository: autoscalerRepository, tags: autoscalerTags },
  },
];
