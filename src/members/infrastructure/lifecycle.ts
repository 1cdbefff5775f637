import { infrastructures, type Infrastructure } from '../../api/infrastructure.ts';
import { digest } from '../../common/digest.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { configMapVersions, fetchResourceVersion } from '../../runtime/readers.ts';
import { CLOUD_CONFIG, CLOUD_CONFIG_SOURCES, INSTALL_CONFIG, SELF } from './description.ts';

export const infrastructureLifecycle: Lifecycle<Infrastructure, { version: string }, never> = {
  kind: infrastructures,
  finalizers: [],
  isIgnored: ({ metadata }) => metadata.name !== SELF.name,

  /** Here status is input too, and so is the output: an edit of either is put right. */
  async readInputs({ spec, status }, hub) {
    const source = { namespace: CLOUD_CONFIG_SOURCES, name: spec.cloudConfig?.name ?? '' };
    const versions = await Promise.all(
      [source, INSTALL_CONFIG, CLOUD_CONFIG].map((key) =>
        fetchResourceVersion(hub, configMapVersions, key),
      ),
    );
    return { version: digest([status?.platform, status?.platformStatus, versions]) };
  },

  toStatus: ({ status }) => ({
    controlPlaneTopology: 'HighlyAvailable',
    infrastructureTopology: 'HighlyAvailable',
    ...status,
  }),
};
