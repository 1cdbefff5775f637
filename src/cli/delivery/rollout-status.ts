import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import type { CopyGroup } from '../../api/delivery.ts';
import type { Revision, RolloutStatus, StageSpec } from '../../api/rollout.ts';
import { isUnderway, type Report } from '../../api/status.ts';
import { countOf, formatList, truncate } from '../../common/text.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { rolloutInForceOf } from '../../delivery/rollouts/gates.ts';
import { DELIVERED } from '../../delivery/sync/sync-result.ts';
import { lastReportOf } from '../../runtime/status.ts';
import type { HubOptions } from '../hub/connection.ts';
import { describeTarget } from '../hub/targets.ts';
import { formatTime, joinPresent, table, type Row } from '../terminal/output.ts';
import { show, type ShowOptions, type View } from '../terminal/show.ts';
import { fetchWithRollout, openRollout, type RolloutTarget } from './rollout-target.ts';
import {
  describeRevisionOf,
  shortVersion,
  sourceSummaryOf,
  versionOfRevision,
} from './source-view.ts';

type StageStatus = NonNullable<RolloutStatus['stages']>[number];

const BAR_WIDTH = 10;
const MESSAGE_WIDTH = 90;

export function status(text: string, options: HubOptions & ShowOptions): Promise<void> {
  const { hub, target } = openRollout(text, options);
  return show(async () => rolloutView(await fetchWithRollout(hub, target), target), options);
}

export function history(text: string, options: HubOptions & ShowOptions): Promise<void> {
  const { hub, target } = openRollout(text, options);
  return show(async () => historyView(await fetchWithRollout(hub, target)), options);
}

export function rolloutView(object: Deliverable, target: RolloutTarget): View {
  const { rollout, copies = [], message, observedGeneration } = object.status ?? {};
  const report = lastReportOf(lifecycles[target.kind.kind], object);
  const isCurrent = observedGeneration === object.metadata.generation;
  let title = `${describeTarget(target)}: ${describeRevision(object)}`;
  if (!isCurrent) title += ', as of an earlier generation';
  const stages = rollout?.stages?.flatMap((stage) => {
    const spec = rolloutInForceOf(object)?.stages?.find(({ name }) => name === stage.name);
    const groups = copies.filter((group) => group.stage === stage.name);
    return [
      stageLine(stage, spec, rollout),
      table(
        groups.map((group) => copyRow(group, object)),
        '      ',
      ),
    ];
  });
  const source = sourceSummaryOf(object);
  return {
    data: { isCurrent, message, ...rollout, history: rollout && historyOf(object), source, copies },
    text: joinPresent(
      [title, source && `Source: ${source.address}`, ...(stages ?? []), message && `\n${message}`],
      '\n',
    ),
    exitCode: isCurrent && report ? exitCodeOf(report, rollout) : undefined,
  };
}

function describeRevision(object: Deliverable): string {
  const rollout = object.status?.rollout;
  if (!rollout) return 'no revision yet';
  const lastGood = rollout.stableRevision ? ` (last good: ${rollout.stableRevision})` : '';
  return `revision ${describeRevisionOf(object, rollout.revision)}, ${rollout.phase}${lastGood}`;
}

/** Undefined until the rollout has ended. */
function exitCodeOf({ state }: Report, rollout: RolloutStatus | undefined): number | undefined {
  if (state === 'Stalled') return 1;
  return !isUnderway(state) && rollout?.phase === 'Complete' ? 0 : undefined;
}

function stageLine(
  stage: StageStatus,
  spec: StageSpec | undefined,
  rollout: RolloutStatus,
): string {
  const { name, clusters, healthy } = stage;
  const [mark, note] = describeStage(stage, spec, rollout);
  const nameWidth = Math.max(...(rollout.stages ?? []).map((each) => each.name.length));
  const filled = Math.floor((BAR_WIDTH * healthy) / Math.max(clusters, 1));
  const bar = '█'.repeat(filled).padEnd(BAR_WIDTH, '░');
  return `  ${mark} ${name.padEnd(nameWidth)}  ${bar}  ${healthy}/${clusters} healthy  ${note}`.trimEnd();
}

function describeStage(
  { name, clusters }: StageStatus,
  spec: StageSpec | undefined,
  { phase, passed, stage: currentStage, step, soakingSince }: RolloutStatus,
): [mark: string, note: string] {
  const isCurrent = name === currentStage;
  if (clusters === 0 && !isCurrent) return ['-', 'no clusters'];
  if (phase === 'Complete' || passed.includes(name)) return ['✓', 'passed'];
  if (phase !== 'Progressing') return isCurrent ? ['✗', 'failed'] : ['·', 'not reached'];
  if (!isCurrent) return ['·', spec?.requireApproval ? 'needs approval' : ''];
  if (step === 'AwaitingApproval') return ['…', 'awaiting approval'];
  if (step === 'Soaking' && soakingSince) {
    const soakEnd = Date.parse(soakingSince) + (spec?.soakSeconds ?? 0) * 1000;
    return ['…', `soaking until ${formatTime(soakEnd)}`];
  }
  return ['…', 'updating'];
}

/** With `owner`, a revision is shown with the version of its source. */
export const copyRow = (
  { clusters, revision, replicas, reason, health, message }: CopyGroup,
  owner?: Deliverable,
): Row => [
  formatList(clusters, 4),
  joinPresent(
    [
      revision && `revision ${owner ? describeRevisionOf(owner, revision) : revision}`,
      replicas !== undefined && countOf(replicas, 'replica'),
    ],
    ', ',
  ),
  reason === DELIVERED.reason ? (health ?? 'Delivered') : reason,
  truncate(message ?? '', MESSAGE_WIDTH),
];

const historyOf = (object: Deliverable): (Revision & { version?: string })[] =>
  (object.status?.rollout?.history ?? []).map((entry) => ({
    ...entry,
    version: versionOfRevision(object, entry.revision),
  }));

function historyView(object: Deliverable): View {
  const { revision: current, stableRevision } = object.status?.rollout ?? {};
  const entries = historyOf(object);
  const hasVersions = entries.some(({ version }) => version);
  const rows = entries.map(({ revision, version, outcome, time, cause }) => [
    revision,
    ...(hasVersions ? [shortVersion(version)] : []),
    outcome,
    formatTime(time),
    joinPresent(
      [revision === current && 'in the spec', revision === stableRevision && 'last good', cause],
      '; ',
    ),
  ]);
  const headings = ['REVISION', ...(hasVersions ? ['VERSION'] : []), 'OUTCOME', 'SINCE', 'NOTE'];
  return { data: entries, text: table([headings, ...rows]) };
}
