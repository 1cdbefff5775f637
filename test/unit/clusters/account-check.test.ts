import { expect, test } from 'vitest';
import { accountCheckActivities } from '../../../activities/clusters/account-check.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { secretData, secrets } from '../../../src/kube/builtin.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

test('the check of an account names an add-on whose Secret a failed command has left empty', async () => {
  const { client: hub } = new MemoryServer('hub');
  const texts = { network: 'kind: DaemonSet', storage: '' };
  await hub.create(secrets, {
    metadata: { namespace: SYSTEM_NAMESPACE, name: 'addons' },
    data: secretData(texts),
  });
  const addons = Object.keys(texts).map((key) => ({
    name: key,
    secretRef: { name: 'addons', key },
  }));
  await hub.create(cloudAccounts, { metadata: { name: 'main' }, spec: { addons } });

  await expect(accountCheckActivities({ hub }).probeAccount('main')).rejects.toMatchObject({
    reason: 'InvalidAddon',
    message: expect.stringContaining('add-on storage of CloudAccount main is empty'),
  });
});
