import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import {
  previewDelivery,
  type Change,
  type Preview,
} from '../../../activities/delivery/preview.ts';
import type { Removal } from '../../../activities/delivery/sync/pruner.ts';
import { createDependencies } from '../../../activities/dependencies.ts';
import { messageOf } from '../../common/failures.ts';
import { asRecord, omitAt, type JsonObject } from '../../common/json.ts';
import { formatList } from '../../common/text.ts';
import { describeRef } from '../../delivery/content/render.ts';
import { LAST_APPLIED } from '../../delivery/content/server-fields.ts';
import { hasCode } from '../../kube/errors.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { checkFile, filesAt } from '../manifests/files.ts';
import { heading, say } from '../terminal/output.ts';

/** As in `kubectl diff`. */
const EXIT = { same: 0, different: 1, failed: 2 };
const GIVE_UP_MS = 10 * 60_000;

export async function diff(
  options: HubOptions & { filename: string[]; adminNamespaces: string[] },
): Promise<void> {
  process.exitCode = EXIT.failed;
  const { hub, namespace } = openHub(options);
  const findings = (
    await Promise.all(options.filename.flatMap(filesAt).map((file) => checkFile(file, namespace)))
  ).flat();
  const problems = findings.flatMap((finding) => finding.problems);
  if (problems.length > 0) throw new Error(problems.join('\n'));
  if (!findings.some(({ deliverable }) => deliverable)) {
    throw new Error(
      `${formatList(options.filename)} holds no Distribution or Application; use kubectl diff for other kinds`,
    );
  }

  const dependencies = createDependencies(hub, options.adminNamespaces);
  let status = EXIT.same;
  for (const { object, deliverable } of findings) {
    if (!deliverable) continue;
    const previews = await previewDelivery(
      dependencies,
      deliverable,
      AbortSignal.timeout(GIVE_UP_MS),
    ).catch((error: unknown) => {
      const hint = hasCode(error, 403)
        ? '; a diff reads the members, so it takes the right to read Clusters and their credentials'
        : '';
      throw new Error(`${object}: ${messageOf(error)}${hint}`);
    });
    if (previews.length === 0) say(`${object} would write to no cluster`);
    for (const [text, alike] of Map.groupBy(previews, describePreview)) {
      heading(`${object} on ${alike.map(({ cluster }) => cluster).join(', ')}`);
      say(`${text || '  no change'}\n`);
      status = Math.max(
        status,
        alike[0]?.problem ? EXIT.failed : text ? EXIT.different : EXIT.same,
      );
    }
  }
  process.exitCode = status;
}

const describePreview = ({ changes, removals = [], problem }: Preview): string =>
  problem
    ? `  cannot be delivered: ${problem}`
    : [...changes.flatMap(describeChange), ...removals.map(describeRemoval)].join('\n');

function describeRemoval({ ref, decision: fate }: Removal): string {
  const what = describeRef(ref);
  switch (fate.action) {
    case 'delete':
      return `  ${what} would be deleted`;
    case 'handOver':
      return `  ${what} would be handed over to ${fate.to}`;
    case 'release':
      return `  ${what} would be left in place and no longer managed, because ${fate.why}`;
  }
}

function describeChange({ what, before, after }: Change): string[] {
  const textOf = (
    object: JsonObject | undefined,
    other: JsonObject | undefined,
    side: string,
  ): string =>
    object ? stringify(masked(object, other, side), { sortMapEntries: true, lineWidth: 0 }) : '';
  const { hunks } = structuredPatch(
    '',
    '',
    textOf(before, after, 'before'),
    textOf(after, before, 'after'),
    '',
    '',
    { context: 3 },
  );
  if (hunks.length === 0) return [];
  const lines = hunks.flatMap((hunk, index) => [...(index > 0 ? [' ...'] : []), ...hunk.lines]);
  return [
    `  ${what} would be ${before ? 'changed' : 'created'}`,
    ...lines.map((line) => `    ${line}`),
  ];
}

/** Shows which of a Secret's values differ, and none of them. */
function masked(object: JsonObject, other: JsonObject | undefined, side: string): JsonObject {
  if (object.kind !== 'Secret') return object;
  const mask = (field: string): JsonObject | undefined =>
    object[field]
      ? Object.fromEntries(
          Object.entries(asRecord(object[field])).map(([key, value]) => [
            key,
            value === asRecord(other?.[field])[key] ? '***' : `*** (${side})`,
          ]),
        )
      : undefined;
  return {
    ...omitAt(object, ['metadata', 'annotations'], LAST_APPLIED),
    data: mask('data'),
    stringData: mask('stringData'),
  };
}
