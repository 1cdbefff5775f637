import { annotations } from '../../api/names.ts';
import { peerings } from '../../api/peering.ts';
import { annotateTarget, newRequest } from '../controls/annotate.ts';
import type { HubOptions } from '../hub/connection.ts';
import { describeTarget } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';

export async function renew(text: string, options: HubOptions): Promise<void> {
  const request = { [annotations.renew]: newRequest() };
  const { target } = await annotateTarget(text, options, request, [peerings]);
  print(`${describeTarget(target)} will get new certificates`);
}
