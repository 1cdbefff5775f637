import { infrastructures, type Infrastructure } from '../api/infrastructure.ts';
import { digest } from '../digest.ts';
import {
  CLOUD_CONFIG,
  CLOUD_CONFIG_SOURCES,
  INSTALL_CONFIG,
  SELF,
} from '../domain/infrastructure.ts';
import { conditionsFor, reportIn } from '../domain/status.ts';
import { configMapVersions, versionOf, type Lifecycle } from './lifecycle.ts';

export const infrastructureLifecycle: Lifecycle<Infrastructure, { version: string }, never> = {
  kind: infrastructures,
  finalizers: [],
  isSomeoneElses: ({ metadata }) => metadata.name !== SELF.name,

  /** Here status is input too, and so is the output: an edit of either is put right. */
  async gather({ spec, status }, hub) {
    const source = { namespace: CLOUD_CONFIG_SOURCES, name: spec.cloudConfig?.name ?? '' };
    const versions = await Promise.all(
      [source, INSTALL_CONFIG, CLOUD_CONFIG].map((key) => versionOf(hub, configMapVersions, key)),
    );
    return { version: digest([status?.platform, status?.platformStatus, versions]) };
  },

  toStatus: ({ metadata, status }, report, now) => ({
    controlPlaneTopology: 'HighlyAvailable',
    infrastructureTopology: 'HighlyAvailable',
    ...status,
    conditions: conditionsFor(report, status?.conditions, { ...metadata, now }),
  }),

  lastReport: (infrastructure) => reportIn(infrastructure.status?.conditions),
};
