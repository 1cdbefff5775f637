import {
  previewDelivery,
  type Change,
  type Preview,
} from '../../../activities/delivery/preview.ts';
import type { Removal } from '../../../activities/delivery/sync/pruner.ts';
import { createDependencies } from '../../../activities/dependencies.ts';
import { messageOf } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';
import { withoutSecrets } from '../../delivery/content/content-changes.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { describeRef } from '../../delivery/content/render.ts';
import { hasCode } from '../../kube/errors.ts';
import { MemberClients } from '../../members/access/member-clients.ts';
import { diffLines } from '../../runtime/approvals/diff.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchMemberEndpointFromHere } from '../hub/member-endpoint.ts';
import { validatePaths } from '../manifests/files.ts';
import { print, printHeading } from '../terminal/output.ts';
import { deliverableKinds } from './rollout-target.ts';

/** The same exit codes as `kubectl diff`. */
const EXIT = { same: 0, different: 1, failed: 2 };
const TIMEOUT_MS = 10 * 60_000;

export async function diff(
  options: HubOptions & { filename: string[]; adminNamespaces: string[] },
): Promise<void> {
  // This is the exit code if anything below throws.
  process.exitCode = EXIT.failed;
  const { hub, namespace } = openHub(options);
  const deliverables = await readDeliverables(options.filename, namespace);
  const dependencies = {
    ...createDependencies(hub, options.adminNamespaces),
    members: new MemberClients(hub, fetchMemberEndpointFromHere),
  };
  let exitCode = EXIT.same;
  for (const { label, deliverable } of deliverables) {
    const previews = await previewDelivery(
      dependencies,
      deliverable,
      AbortSignal.timeout(TIMEOUT_MS),
    ).catch((error: unknown) => {
      const hint = hasCode(error, 403)
        ? '; a diff reads the members, so you need the right to read Clusters and their credentials'
        : '';
      throw new Error(`${label}: ${messageOf(error)}${hint}`);
    });
    if (previews.length === 0) print(`${label} would not be delivered to any cluster`);
    for (const [text, alike] of Map.groupBy(previews, describePreview)) {
      printHeading(`${label} on ${alike.map(({ cluster }) => cluster).join(', ')}`);
      print(`${text || '  no change'}\n`);
      if (text) exitCode = Math.max(exitCode, EXIT.different);
    }
    if (previews.some(({ problem }) => problem)) exitCode = EXIT.failed;
  }
  process.exitCode = exitCode;
}

async function readDeliverables(
  paths: string[],
  namespace: string,
): Promise<{ label: string; deliverable: Deliverable }[]> {
  const results = await validatePaths(paths, namespace);
  const problems = results.flatMap((result) => result.problems);
  if (problems.length > 0) throw new Error(problems.join('\n'));
  const deliverables = results.filter(({ kind }) => deliverableKinds.some((each) => each === kind));
  if (deliverables.length === 0) {
    throw new Error(
      `${formatList(paths)} holds no Distribution or Application; use kubectl diff for other kinds`,
    );
  }
  return deliverables.map(({ label, object }) => ({ label, deliverable: object as Deliverable }));
}

export const describePreview = ({ changes, removals = [], problem }: Preview): string =>
  problem
    ? `  cannot be delivered: ${problem}`
    : [...changes.flatMap(describeChange), ...removals.map(describeRemoval)].join('\n');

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

function describeChange({ what, before, after, replacedFor }: Change): string[] {
  const lines = diffLines({
    before: withoutSecrets(before, after, 'before'),
    after: withoutSecrets(after, before, 'after'),
  });
  if (lines.length === 0) return [];
  const change = before ? 'changed' : 'created';
  const verb = replacedFor ? `replaced, because ${formatList(replacedFor)} is immutable` : change;
  return [`  ${what} would be ${verb}`, ...lines.map((line) => `    ${line}`)];
}
