// What `slipway diff` and `slipway render` share: they do the worker's reading and rendering on this machine.
import type { DeliveryDependencies } from '../../../activities/delivery/dependencies.ts';
import { createDependencies } from '../../../activities/dependencies.ts';
import { messageOf } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { useToolchain } from '../../delivery/sources/program-paths.ts';
import { hasCode } from '../../kube/errors.ts';
import { MemberClients } from '../../members/access/member-clients.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchMemberEndpointFromHere } from '../hub/member-endpoint.ts';
import { validatePaths } from '../manifests/files.ts';
import { deliverableKinds } from './rollout-target.ts';

export type PreviewOptions = HubOptions & { filename: string[]; adminNamespaces: string[] };

const TIMEOUT_MS = 10 * 60_000;

/** Runs `preview` for each Distribution and Application in the files, one after another. */
export async function* previewEach<T>(
  options: PreviewOptions,
  preview: (
    dependencies: DeliveryDependencies,
    given: Deliverable,
    signal: AbortSignal,
  ) => Promise<T>,
): AsyncGenerator<T & { label: string }> {
  const { hub, namespace } = openHub(options);
  const deliverables = await readDeliverables(options.filename, namespace);
  const dependencies = {
    ...createDependencies(hub, options.adminNamespaces),
    members: new MemberClients(hub, fetchMemberEndpointFromHere),
  };
  useToolchain();
  for (const { label, deliverable } of deliverables) {
    const result = await preview(dependencies, deliverable, AbortSignal.timeout(TIMEOUT_MS)).catch(
      (error: unknown) => {
        const hint = hasCode(error, 403)
          ? '; this command reads the members, so you need the right to read Clusters and their credentials, and for a source also Repositories and the Secrets of slipway-system'
          : '';
        throw new Error(`${label}: ${messageOf(error)}${hint}`);
      },
    );
    yield { ...result, label };
  }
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
      `${formatList(paths)} holds no Distribution or Application; use kubectl for other kinds`,
    );
  }
  return deliverables.map(({ label, object }) => ({ label, deliverable: object as Deliverable }));
}
