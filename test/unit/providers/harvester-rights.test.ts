import { expect, test } from 'vitest';
import { ensureCloudProviderRights } from '../../../activities/providers/harvester/cloud-provider-rights.ts';
import { markOf } from '../../../src/api/names.ts';
import { ApiError } from '../../../src/kube/errors.ts';

const GUEST = { id: 'id', namespace: 'team', name: 'dev' };

/** Harvester has the cluster's objects of these kinds, and refuses every read outside the target namespace. */
function ensureRightsWith(kinds) {
  const client = {
    async get({ kind, namespaced }) {
      if (!namespaced) throw new ApiError(403, {});
      return kinds.includes(kind) ? { metadata: { labels: markOf(GUEST) } } : undefined;
    },
    create: async (_resource, object) => object,
  };
  return ensureCloudProviderRights({ client, target: 'vms' }, GUEST);
}

test('a cluster of release 0.3.0 stalls if its cluster-wide binding cannot be read', async () => {
  await expect(ensureRightsWith(['ServiceAccount'])).rejects.toThrow(
    /ClusterRoleBinding team-dev-cloud-provider-\w+ on Harvester may still give/,
  );
});

test.for([
  ['is new', []],
  ['has been narrowed', ['ServiceAccount', 'RoleBinding']],
])('a cluster that %s needs no right to read that binding', async ([, kinds]) => {
  await expect(ensureRightsWith(kinds)).resolves.toBeUndefined();
});
