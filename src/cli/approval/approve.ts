import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, parseTarget } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';
import type { Decision } from './decision.ts';
import { kindsThatAccept, recordDecision } from './record.ts';

type DecisionOptions = HubOptions & Omit<Decision, 'answer'>;

export const approve = (text: string, options: DecisionOptions): Promise<void> =>
  decide('Approved', text, options);

export const reject = (text: string, options: DecisionOptions): Promise<void> =>
  decide('Rejected', text, options);

async function decide(
  answer: Decision['answer'],
  text: string,
  options: DecisionOptions,
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = parseTarget(text, kindsThatAccept(answer), namespace);
  const outcome = await recordDecision(hub, target, { ...options, answer });
  print(`${describeTarget(target)} ${outcome}`);
}
