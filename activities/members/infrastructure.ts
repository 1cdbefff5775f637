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
import {
  CLOUD_CONFIG,
  CLOUD_CONFIG_SOURCES,
  INSTALL_CONFIG,
  platformOf,
  withAddressesInStep,
  withAws,
  withEndpointsOfSpec,
  withPlatformType,
} from '../../src/members/infrastructure/description.ts';
import { infrastructureLifecycle } from '../../src/members/infrastructure/lifecycle.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { recordEvent } from '../runtime/events.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import { cloudConfigOf } from './cloud-config.ts';
import type { MemberDependencies } from './dependencies.ts';

const installConfig = z.object({
  platform: z.object({ aws: z.object({ region: z.string().min(1) }) }),
});

export function hubInfrastructureActivities({ hub }: MemberDependencies) {
  const read = (precondition: Precondition): Promise<Infrastructure> =>
    getIfCurrent(hub, infrastructureLifecycle, precondition);
  const change = async (
    precondition: Precondition,
    next: (status: InfrastructureStatus, spec: Infrastructure['spec']) => InfrastructureStatus,
  ) =>
    (await read(precondition)).status &&
    updateStatus(
      hub,
      infrastructures,
      () => read(precondition),
      ({ status, spec }) => status && next(status, spec),
    );

  return {
    async migratePlatformStatus(precondition: Precondition): Promise<void> {
      const { status: migrated } = (await change(precondition, withPlatformType))?.after ?? {};
      if (platformOf(migrated) !== 'AWS' || migrated?.platformStatus?.aws?.region) return;
      const region = await installedRegion(hub);
      await change(precondition, (status) =>
        withAws(status, { region: status.platformStatus?.aws?.region || region }),
      );
    },

    async copyEndpoints(precondition: Precondition): Promise<void> {
      await change(precondition, withEndpointsOfSpec);
    },

    async alignAddresses(precondition: Precondition): Promise<void> {
      const { before } =
        (await change(precondition, (status) => withAddressesInStep(status).status)) ?? {};
      if (!before?.status) return;
      for (const message of withAddressesInStep(before.status).overruled) {
        await recordEvent(hub, before, { type: 'Warning', reason: 'AddressOverruled', message });
      }
    },

    async writeCloudConfig(precondition: Precondition): Promise<void> {
      const infrastructure = await read(precondition);
      const contents = cloudConfigOf(infrastructure, await readSource(hub, infrastructure));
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

async function installedRegion(hub: KubeClient): Promise<string> {
  const source = `key "install-config" of ConfigMap ${keyText(INSTALL_CONFIG)}`;
  const text = (await hub.get(configMaps, INSTALL_CONFIG))?.data?.['install-config'] ?? '';
  const region = installConfig.safeParse(parseDocuments(text, source)[0]).data?.platform.aws.region;
  if (region) return region;
  throw new Stalled(
    'RegionUnknown',
    `status.platformStatus.aws.region is empty, and ${source} gives no platform.aws.region; set either`,
  );
}

async function readSource(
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
