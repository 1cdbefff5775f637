// The ConfigMap in which an installer records the build that is to run.
import { managedBySlipway, SYSTEM_NAMESPACE } from '../api/names.ts';
import { isBuildName } from '../common/build.ts';
import { configMaps, type ConfigMap } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Manifest } from '../kube/objects.ts';

export const BUILD_RECORD = { namespace: SYSTEM_NAMESPACE, name: 'slipway-build' };

export const buildRecord = (build: string): Manifest => ({
  apiVersion: configMaps.apiVersion,
  kind: configMaps.kind,
  metadata: { ...BUILD_RECORD, labels: managedBySlipway },
  data: { build },
});

/** Undefined if the record is missing or holds no valid name. */
export function buildIn(record: ConfigMap | undefined): string | undefined {
  const build = record?.data?.build;
  return build && isBuildName(build) ? build : undefined;
}

export const fetchCurrentBuild = async (hub: KubeClient): Promise<string | undefined> =>
  buildIn(await hub.get(configMaps, BUILD_RECORD));
