import { applications } from '../../api/application.ts';
import { annotations } from '../../api/names.ts';
import { annotateTarget, newRequest } from '../controls/annotate.ts';
import type { HubOptions } from '../hub/connection.ts';
import { describeTarget } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';

export async function rebalance(text: string, options: HubOptions): Promise<void> {
  const request = { [annotations.rebalance]: newRequest() };
  const { target } = await annotateTarget(text, options, request, [applications]);
  print(`${describeTarget(target)} will be placed as if it were new`);
}
