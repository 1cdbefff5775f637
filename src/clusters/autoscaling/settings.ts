// Whether this hub can run an autoscaler for a cluster, and with which image.
import { AUTOSCALER_SETTINGS, DEFAULT_AUTOSCALER_REPOSITORY } from '../../api/autoscaler.ts';
import type { WorkerPool } from '../../api/worker-pools.ts';
import { Stalled } from '../../common/failures.ts';
import { minorOf } from '../../common/versions.ts';
import { configMaps } from '../../kube/builtin.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { MachineCounts } from '../pools/groups.ts';

/** The data of the ConfigMap that the install option creates. */
export interface AutoscalerSettings {
  repository?: string;
  /** Separated by commas. */
  tags?: string;
}

export type AutoscaledPool = WorkerPool & Required<Pick<WorkerPool, 'autoscale'>>;

/** Before this minor, the autoscaler could not be told the labels and taints of a pool that has no machine. */
const OLDEST_MINOR = 27;

/** Any other minor gets its first release. v1.33.0 cannot lower a count to 0. */
const KNOWN_TAGS = 'v1.27.8,v1.28.7,v1.29.5,v1.30.4,v1.31.2,v1.32.3,v1.33.1,v1.34.1';

const REPOSITORY = /^([a-z0-9.-]+:\d+\/)?[a-z0-9][a-z0-9._/-]*$/;
const TAG = /^v?1\.\d+\.[\w.-]+(@sha256:[0-9a-f]{64})?$/;

const tagsIn = (list = ''): string[] => list.split(',').filter(Boolean);

export const autoscaledPoolsOf = ({ workerPools = [] }: MachineCounts): AutoscaledPool[] =>
  workerPools.filter((pool): pool is AutoscaledPool => pool.autoscale !== undefined);

/** Undefined if the hub lacks the install option. Nothing is read for a spec that has no autoscaled pool. */
export async function fetchAutoscalerSettings(
  spec: MachineCounts,
  hub: ObjectReader,
): Promise<AutoscalerSettings | undefined> {
  if (autoscaledPoolsOf(spec).length === 0) return undefined;
  const record = await hub.get(configMaps, AUTOSCALER_SETTINGS);
  return record && { repository: record.data?.repository, tags: record.data?.tags };
}

/** Throws `Stalled` if the spec has an autoscaled pool that this hub cannot serve. */
export function checkAutoscaling(
  spec: MachineCounts & { version: string },
  settings: AutoscalerSettings | undefined,
): void {
  const [pool] = autoscaledPoolsOf(spec);
  if (!pool) return;
  if (!settings) {
    throw new Stalled(
      'AutoscalingNotEnabled',
      `pool ${pool.name} asks for autoscaling, which is not enabled on this hub; give the pool replicas instead, or ask an administrator to run "slipway install --autoscaling" or to set autoscaling.enabled in the chart`,
    );
  }
  if (minorOf(spec.version) < OLDEST_MINOR) {
    throw new Stalled(
      'VersionNotSupported',
      `pool ${pool.name} asks for autoscaling, which needs Kubernetes v1.${OLDEST_MINOR} or later, and not ${spec.version}; give the pool replicas until the cluster has such a version`,
    );
  }
}

export function checkAutoscalerSettings({ repository, tags }: AutoscalerSettings): void {
  if (repository && !REPOSITORY.test(repository)) {
    throw new Error(
      `the autoscaler's repository ${JSON.stringify(repository)} is not valid; give a name without a tag, such as ${DEFAULT_AUTOSCALER_REPOSITORY}`,
    );
  }
  const invalid = tagsIn(tags).find((tag) => !TAG.test(tag));
  if (invalid) {
    throw new Error(
      `the autoscaler's tag ${JSON.stringify(invalid)} names no minor version; give tags such as v1.34.2`,
    );
  }
}

/** The autoscaler holds a copy of the scheduler, so its minor version must be the control plane's. */
export function autoscalerImageFor(version: string, settings: AutoscalerSettings): string {
  checkAutoscalerSettings(settings);
  const minor = minorOf(version);
  const tag = [settings.tags, KNOWN_TAGS]
    .flatMap((list) => tagsIn(list))
    .find((each) => minorOf(each) === minor);
  return `${settings.repository || DEFAULT_AUTOSCALER_REPOSITORY}:${tag ?? `v1.${minor}.0`}`;
}
