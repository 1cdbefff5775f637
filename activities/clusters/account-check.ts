import { cloudAccounts, type CloudAccount } from '../../src/api/cloud-account.ts';
import { SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { describeAddon } from '../../src/clusters/addons/manifests.ts';
import { checkBucket } from '../../src/clusters/backups/bucket-check.ts';
import { Stalled, throwSuperseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { parseDocuments } from '../../src/kube/yaml.ts';
import { readSystemSecret } from '../../src/runtime/system-secret.ts';
import { fetchValues } from '../delivery/sources/references.ts';
import { cancellation } from '../runtime/boundary.ts';
import { forAddon } from './addons/errors.ts';
import type { ClusterDependencies } from './dependencies.ts';
import { describeKeptVolumes } from './provisioning/kept-volumes.ts';

export const accountCheckActivities = ({ hub, platformClients }: ClusterDependencies) => ({
  /** Checks the account's add-ons, credentials and bucket. Returns a sentence for `slipway doctor`. */
  async probeAccount(name: string): Promise<string> {
    const account = (await hub.get(cloudAccounts, { name })) ?? throwSuperseded();
    await checkAddons(hub, account);
    const input = { hub, account, signal: cancellation() };
    const result = await platformClients.probeAccount(input);
    const backups = account.spec.backups && (await checkBucket(input));
    return [result, backups, await describeKeptVolumes(hub, name)].filter(Boolean).join('. ');
  },
});

async function checkAddons(hub: KubeClient, account: CloudAccount): Promise<void> {
  for (const addon of account.spec.addons ?? []) {
    const { manifest, secretRef } = addon;
    const source = describeAddon(account, addon);
    const helm = addon.source?.helm;
    if (helm) await forAddon(source, () => fetchValues(hub, SYSTEM_NAMESPACE, helm));
    const stored = secretRef && (await readSystemSecret(hub, secretRef, source));
    const documents = parseDocuments(stored?.text ?? manifest ?? '', source);
    // kubectl stores what a pipe gives it, even if the command before it has failed.
    if (stored && documents.length === 0) {
      throw new Stalled(
        'InvalidAddon',
        `${source} is empty; store its manifest in ${stored.source}, or remove it from spec.addons`,
      );
    }
  }
}
