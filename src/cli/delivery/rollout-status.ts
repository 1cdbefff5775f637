import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import type { DeliveryKind } from '../../../temporal/contract.ts';
import type { CopyGroup } from '../../api/delivery.ts';
import type { RolloutStatus, StageSpec } from '../../api/rollout.ts';
import { isUnderway } from '../../api/status.ts';
import { countOf, formatList, truncate } from '../../common/text.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { DELIVERED } from '../../delivery/sync/sync-result.ts';
import { lastReportOf } from '../../runtime/status.ts';
import type { HubOptions } from '../hub/connection.ts';
import { describeTarget } from '../hub/targets.ts';
import { clock, table, type View } from '../terminal/output.ts';
import { show, type ShowOptions } from '../terminal/show.ts';
import { fetchStaged, openRollout, type RolloutTarget } from './rollout-target.ts';

type StageStatus = NonNullable<RolloutStatus['stages']>[number];

const BAR_WIDTH = 10;
const MESSAGE_WIDTH = 90;

export function status(text: string, options: HubOptions & ShowOptions): Promise<void> {
  const { hub, target } = openRollout(text, options);
  return show(async () => rolloutView(await fetchStaged(hub, target), target), options);
}

export function history(text: string, options: HubOptions & ShowOptions): Promise<void> {
  const { hub, target } = openRollout(text, options);
  return show(async () => historyView((await fetchStaged(hub, target)).status?.rollout), options);
}

export function rolloutView(object: Deliverable, target: RolloutTarget): View {
  const { rollout, copies = [], message, observedGeneration } = object.status ?? {};
  const report = lastReportOf(lifecycles[target.kind.kind as DeliveryKind], object);
  const isCurrent = observedGeneration === object.metadata.generation;
  const title = rollout
    ? `revision ${rollout.revision}, ${rollout.phase}${rollout.stableRevision ? ` (last good: ${rollout.stableRevision})` : ''}`
    : 'no revision yet';
  const stages = (rollout?.stages ?? []).flatMap((stage) => {
    const spec = object.spec.rollout?.stages?.find(({ name }) => name === stage.name);
    return [
      stageLine(stage, spec, rollout as RolloutStatus),
      table(copies.filter((group) => group.stage === stage.name).map(copyRow), '      '),
    ];
  });
  const hasEnded =
    isCurrent &&
    report !== undefined &&
    !isUnderway(report.state) &&
    (report.state === 'Stalled' || rollout?.phase === 'Complete');
  return {
    data: { isCurrent, message, ...rollout, copies },
    text: [
      `${describeTarget(target)}: ${title}${isCurrent ? '' : ', as of an earlier generation'}`,
      ...stages,
      message && `\n${message}`,
    ]
      .filter(Boolean)
      .join('\n'),
    exitCode: hasEnded ? Number(report.state === 'Stalled') : undefined,
  };
}

function stageLine(
  { name, clusters, healthy }: StageStatus,
  spec: StageSpec | undefined,
  rollout: RolloutStatus,
): string {
  const filled = Math.floor((BAR_WIDTH * healthy) / Math.max(clusters, 1));
  const [mark, note] =
    clusters === 0 && rollout.stage !== name
      ? ['-', 'no clusters']
      : standingOf(name, spec, rollout);
  const width = Math.max(...(rollout.stages ?? []).map((stage) => stage.name.length));
  return `  ${mark} ${name.padEnd(width)}  ${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')}  ${healthy}/${clusters} healthy  ${note}`.trimEnd();
}

function standingOf(
  name: string,
  spec: StageSpec | undefined,
  { phase, passed, stage, step, soakingSince = '' }: RolloutStatus,
): [mark: string, note: string] {
  if (phase === 'Complete' || passed.includes(name)) return ['✓', 'passed'];
  if (stage !== name) {
    return [
      '·',
      phase !== 'Progressing' ? 'not reached' : spec?.requireApproval ? 'needs approval' : '',
    ];
  }
  if (phase !== 'Progressing') return ['✗', 'failed'];
  if (step === 'AwaitingApproval') return ['…', 'awaiting approval'];
  const soakEnd = Date.parse(soakingSince) + (spec?.soakSeconds ?? 0) * 1000;
  return ['…', step === 'Soaking' && soakEnd ? `soaking until ${clock(soakEnd)}` : 'updating'];
}

export const copyRow = ({
  clusters,
  revision,
  replicas,
  reason,
  health,
  message = '',
}: CopyGroup): string[] => [
  formatList(clusters, 4),
  [revision && `revision ${revision}`, replicas !== undefined && countOf(replicas, 'replica')]
    .filter(Boolean)
    .join(', '),
  reason === DELIVERED.reason ? (health ?? 'Delivered') : reason,
  truncate(message, MESSAGE_WIDTH),
];

function historyView(rollout: RolloutStatus | undefined): View {
  const { history: entries = [], revision: current, stableRevision } = rollout ?? {};
  const rows = entries.map(({ revision, outcome, time, cause }) => [
    revision,
    outcome,
    clock(time),
    [revision === current && 'in the spec', revision === stableRevision && 'last good', cause]
      .filter(Boolean)
      .join('; '),
  ]);
  return { data: entries, text: table([['REVISION', 'OUTCOME', 'SINCE', 'NOTE'], ...rows]) };
}
