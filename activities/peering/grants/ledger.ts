import { omit } from '../../../src/common/json.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { SlicePrincipal } from '../../../src/peering/credentials/principals.ts';
import {
  entryNameOf,
  fetchLedger,
  ledgerKeyOf,
  type Grant,
  type Ledger,
} from '../../../src/peering/grants/ledger.ts';
import type { PeerContext } from '../common/context.ts';

/**
 * Sets a slice's ledger entry to the `entry` that `plan` returns, or removes it. The write succeeds only
 * if the ledger is still as `plan` saw it, so two slices never get the same resources.
 */
export const updateLedger = <Plan extends { entry?: Grant }>(
  { member, scope }: PeerContext,
  principal: SlicePrincipal,
  plan: (ledger: Ledger) => Plan,
): Promise<Plan> =>
  retryOnConflict(async () => {
    const ledger = await fetchLedger(member, scope);
    const planned = plan(ledger);
    const { configMap } = ledger;
    const name = entryNameOf(principal);
    const json = planned.entry && JSON.stringify(planned.entry);
    if (json === configMap?.data?.[name]) return planned;
    const data = { ...omit(configMap?.data ?? {}, name), ...(json && { [name]: json }) };
    await (configMap
      ? member.replace(configMaps, { ...configMap, data })
      : member.create(configMaps, { metadata: ledgerKeyOf(scope), data }));
    return planned;
  });
