import type { Approval } from '../../api/approval.ts';
import { formatList, shellWord } from '../../common/text.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, parseTarget } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';
import type { GivenDecision } from './decision.ts';
import { decidableKinds, prepareDecision, writeDecision } from './record.ts';

type DecisionOptions = HubOptions & Omit<GivenDecision, 'answer'> & { dryRun?: boolean };

export const approve = (text: string, options: DecisionOptions): Promise<void> =>
  decide(text, { ...options, answer: 'Approved' });

export const reject = (text: string, options: DecisionOptions): Promise<void> =>
  decide(text, { ...options, answer: 'Rejected' });

async function decide(text: string, options: DecisionOptions & GivenDecision): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = parseTarget(text, decidableKinds, namespace);
  const outcome = options.answer.toLowerCase();
  const prepared = await prepareDecision(hub, target, options);
  if (!prepared) return print(`${describeTarget(target)} is already ${outcome}`);

  const { approval, remarks } = prepared;
  print(`${describeRequest(approval)}\n`);
  if (options.dryRun) {
    print(`Nothing was decided. To decide on exactly this, run: ${commandFor(approval, options)}`);
  } else {
    await writeDecision(hub, prepared, options);
    print(`${describeTarget(target)} ${outcome}: ${approval.spec.summary}`);
  }
  for (const remark of remarks) print(remark);
}

const describeRequest = ({ spec: { subject, summary, clusters, diff } }: Approval): string =>
  [
    `${subject.kind} ${subject.name} asks to ${summary}`,
    `Clusters: ${formatList(clusters, 50) || 'none at the moment'}`,
    '',
    diff || 'Nothing differs from what the clusters have',
  ].join('\n');

function commandFor({ metadata, spec: { subject } }: Approval, { answer }: GivenDecision): string {
  const target = metadata.uid
    ? `approval/${metadata.name}`
    : `${shellWord(`${subject.kind.toLowerCase()}/${subject.name}`)} --generation ${subject.generation}`;
  return `slipway ${answer === 'Approved' ? 'approve' : 'reject'} ${target} -n ${metadata.namespace}`;
}
