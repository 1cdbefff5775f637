import { z } from 'zod';
import {
  infrastructures,
  type Infrastructure,
  type InfrastructureStatus,
} from '../../src/api/infrastructure.ts';
import { Stalled } from '../../src/common/failures.ts';
import { configMaps, namespaces, type ConfigMap } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyText } from '../../src/kube/objects.ts';
import { updateStatus } from '../../src/kube/status.ts';
import { parseDocuments } from '../../src/kube/yaml.ts';
import { cloudConfigOf } from '../../src/members/infrastructure/cloud-config.ts';
import { infrastructureLifecycle } from '../../src/members/infrastructure/lifecycle.ts';
import {
  CLOUD_CONFIG,
  CLOUD_CONFIG_SOURCES,
  INSTALL_CONFIG,
} from '../../src/members/infrastructure/names.ts';
import {
  platformTypeOf,
  withAws,
  withEndpointsOfSpec,
  withPlatformType,
  withSyncedAddresses,
} from '../../src/members/infrastructure/platform-status.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { Dependencies } from '../runtime/dependencies.ts';
import { recordEvent } from '../runtime/events.ts';
import { getIfCurrent } from '../runtime/precondition.ts';

const installConfig = z.object({
  platform: z.object({ aws: z.object({ region: z.string().min(1) }) }),
});

type StatusChange = (
  status: InfrastructureStatus,
  spec: Infrastructure['spec'],
) => InfrastructureStatus;

export function hubInfrastructureActivities({ hub }: Dependencies) {
  const fetchInfrastructure = (precondition: Precondition): Promise<Infrastructure> =>
    getIfCurrent(hub, infrastructureLifecycle, precondition);

  /** Returns the object before and after the change. Does nothing if the object has no status. */
  async function changeStatus(precondition: Precondition, change: StatusChange) {
    const read = (): Promise<Infrastructure> => fetchInfrastructure(precondition);
    if (!(await read()).status) return undefined;
    return updateStatus(
      hub,
      infrastructures,
      read,
      ({ status, spec }) => status && change(status, spec),
    );
  }

  return {
    /** Fills in `platformStatus.type` and the AWS region, which an old status lacks. */
    async migratePlatformStatus(precondition: Precondition): Promise<void> {
      const migrated = (await changeStatus(precondition, withPlatformType))?.after.status;
      if (platformTypeOf(migrated) !== 'AWS' || migrated?.platformStatus?.aws?.region) return;
      const region = await fetchInstalledRegion(hub);
      await changeStatus(precondition, (status) =>
        withAws(status, { region: status.platformStatus?.aws?.region || region }),
      );
    },

    async copyEndpoints(precondition: Precondition): Promise<void> {
      await changeStatus(precondition, withEndpointsOfSpec);
    },

    async syncAddresses(precondition: Precondition): Promise<void> {
      const changed = await changeStatus(
        precondition,
        (status) => withSyncedAddresses(status).status,
      );
      const before = changed?.before;
      if (!before?.status) return;
      for (const message of withSyncedAddresses(before.status).overruled) {
        await recordEvent(hub, before, { type: 'Warning', reason: 'AddressOverruled', message });
      }
    },

    async writeCloudConfig(precondition: Precondition): Promise<void> {
      const infrastructure = await fetchInfrastructure(precondition);
      const contents = cloudConfigOf(
        infrastructure,
        await fetchCloudConfigSource(hub, infrastructure),
      );
      const present = await hub.get(configMaps, CLOUD_CONFIG);
      if (Object.keys({ ...contents.data, ...contents.binaryData }).length === 0) {
        if (present) await hub.delete(configMaps, present.metadata);
      } else if (present) {
        await hub.replace(configMaps, { metadata: present.metadata, ...contents });
      } else {
        await hub.apply(namespaces, { metadata: { name: CLOUD_CONFIG.namespace } });
        await hub.apply(configMaps, { metadata: CLOUD_CONFIG, ...contents });
      }
    },
  };
}

async function fetchInstalledRegion(hub: KubeClient): Promise<string> {
  const source = `key "install-config" of ConfigMap ${keyText(INSTALL_CONFIG)}`;
  const text = (await hub.get(configMaps, INSTALL_CONFIG))?.data?.['install-config'] ?? '';
  const region = installConfig.safeParse(parseDocuments(text, source)[0]).data?.platform.aws.region;
  if (region) return region;
  throw new Stalled(
    'RegionUnknown',
    `status.platformStatus.aws.region is empty, and ${source} gives no platform.aws.region; set one of the two`,
  );
}

async function fetchCloudConfigSource(
  hub: KubeClient,
  { spec }: Infrastructure,
): Promise<ConfigMap | undefined> {
  if (!spec.cloudConfig?.name) return undefined;
  const key = { namespace: CLOUD_CONFIG_SOURCES, name: spec.cloudConfig.name };
  const source = await hub.get(configMaps, key);
  if (source) return source;
  throw new Stalled(
    'CloudConfigNotFound',
    `ConfigMap ${keyText(key)} does not exist; create it, or correct spec.cloudConfig.name`,
  );
}
