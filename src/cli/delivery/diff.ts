import { isDeepStrictEqual } from 'node:util';
import {
  previewDelivery,
  type Change,
  type Preview,
} from '../../../activities/delivery/preview.ts';
import type { Removal } from '../../../activities/delivery/sync/pruner.ts';
import { formatList } from '../../common/text.ts';
import { describeRef } from '../../delivery/content/render.ts';
import { describeHookRuns } from '../../delivery/sources/helm/hook-runs.ts';
import { hiddenSides, type Redact } from '../../delivery/sources/hiding.ts';
import { diffLines } from '../../runtime/approvals/diff.ts';
import { print, printHeading } from '../terminal/output.ts';
import { previewEach, type PreviewOptions } from './previewing.ts';

/** The same exit codes as `kubectl diff`. */
const EXIT = { same: 0, different: 1, failed: 2 };

export async function diff(options: PreviewOptions): Promise<void> {
  // This is the exit code if anything below throws.
  process.exitCode = EXIT.failed;
  let exitCode = EXIT.same;
  for await (const { label, clusters, versions } of previewEach(options, previewDelivery)) {
    const { before, after } = versions;
    if (after && after !== before) {
      print(
        `${label} would have version ${after} of its source${before ? `, in place of ${before}` : ''}\n`,
      );
    }
    if (clusters.length === 0) print(`${label} would not be delivered to any cluster`);
    for (const [text, alike] of Map.groupBy(clusters, describePreview)) {
      printHeading(`${label} on ${alike.map(({ cluster }) => cluster).join(', ')}`);
      print(`${text || '  no change'}\n`);
      if (text) exitCode = Math.max(exitCode, EXIT.different);
    }
    if (clusters.some(({ problem }) => problem)) exitCode = EXIT.failed;
  }
  process.exitCode = exitCode;
}

function describePreview({ changes, removals = [], hooks = [], problem, redact }: Preview): string {
  const hide = (text: string): string => redact?.(text) ?? text;
  if (problem) return `  cannot be delivered: ${hide(problem)}`;
  return [
    ...changes.flatMap((change) => describeChange({ ...change, what: hide(change.what) }, redact)),
    ...removals.map(describeRemoval).map(hide),
    ...describeHookRuns(hooks).map((hook) => `  The hook ${hide(hook)} would run`),
  ].join('\n');
}

function describeRemoval({ ref, decision }: Removal): string {
  const what = describeRef(ref);
  switch (decision.action) {
    case 'delete':
      return `  ${what} would be deleted`;
    case 'handOver':
      return `  ${what} would be handed over to ${decision.to}`;
    case 'release':
      return `  ${what} would be left in place and no longer managed, because ${decision.why}`;
  }
}

function describeChange({ what, before, after, replacedFor }: Change, redact?: Redact): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  const lines = diffLines(hiddenSides({ before, after }, redact));
  if (lines.length === 0) return [];
  const change = before ? 'changed' : 'created';
  const verb = replacedFor ? `replaced, because ${formatList(replacedFor)} is immutable` : change;
  return [`  ${what} would be ${verb}`, ...lines.map((line) => `    ${line}`)];
}
