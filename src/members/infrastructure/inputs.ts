import type { Infrastructure } from '../../api/infrastructure.ts';
import { digest } from '../../common/digest.ts';
import {
  configMapVersions,
  fetchResourceVersion,
  type ObjectReader,
} from '../../runtime/readers.ts';
import { CLOUD_CONFIG, CLOUD_CONFIG_SOURCES, INSTALL_CONFIG } from './names.ts';

/**
 * These include what the workflow writes, so that an edit of status or of kube-cloud-config is put
 * right. The steps write only what differs, so they wake the workflow once and not in a loop.
 */
export interface InfrastructureInputs {
  /** A digest of `status.platform` and `status.platformStatus`. */
  platformDigest: string;
  sourceVersion?: string;
  installConfigVersion?: string;
  cloudConfigVersion?: string;
}

export async function readInfrastructureInputs(
  { spec, status }: Infrastructure,
  hub: ObjectReader,
): Promise<InfrastructureInputs> {
  const name = spec.cloudConfig?.name;
  const [sourceVersion, installConfigVersion, cloudConfigVersion] = await Promise.all([
    name
      ? fetchResourceVersion(hub, configMapVersions, { namespace: CLOUD_CONFIG_SOURCES, name })
      : undefined,
    fetchResourceVersion(hub, configMapVersions, INSTALL_CONFIG),
    fetchResourceVersion(hub, configMapVersions, CLOUD_CONFIG),
  ]);
  const platformDigest = digest([status?.platform, status?.platformStatus]);
  return { platformDigest, sourceVersion, installConfigVersion, cloudConfigVersion };
}
