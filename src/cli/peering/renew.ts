import { annotations } from '../../api/names.ts';
import { peerings } from '../../api/peering.ts';
import { whyNotRenewable } from '../../peering/peerings/provider-abilities.ts';
import { newRequest } from '../controls/annotate.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, fetchTarget, parseTarget, targetError } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';

export async function renew(text: string, options: HubOptions): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = parseTarget(text, [peerings], namespace);
  const obstacle = whyNotRenewable(await fetchTarget(hub, target));
  if (obstacle) throw targetError(target, obstacle);
  await hub.patch(peerings, target.key, {
    metadata: { annotations: { [annotations.renew]: newRequest() } },
  });
  print(`${describeTarget(target)} will get new certificates`);
}
