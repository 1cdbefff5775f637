// Where a source is, apart from how it is rendered. The watcher and the workflows may import this.
import type { Source } from '../../api/source.ts';

/** The fields that decide what is fetched. */
export const addressOf = ({ helm, git, oci, http }: Source): Source => ({
  helm: helm?.repo ? { repo: helm.repo, chart: helm.chart, version: helm.version } : undefined,
  git,
  oci,
  http,
});

export function describeSource({ helm, git, oci, http }: Source): string {
  const [url, ref] = [(git ?? oci ?? http)?.url, (git ?? oci)?.ref];
  if (url) return ref ? `${url} at ${ref}` : url;
  return `chart ${[helm?.chart, helm?.version].filter(Boolean).join(' ')} from ${helm?.repo}`;
}

const EXACT_VERSION = /^v?\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;
export const COMMIT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/i;

/** Whether the address can come to mean other files. A tag in a registry can be pushed again, so it counts. */
export function mayChange({ helm, git, oci, http }: Source): boolean {
  if (git) return !COMMIT_ID.test(git.ref ?? '');
  if (oci) return !oci.ref?.startsWith('sha256:');
  if (http) return http.sha256 === undefined;
  return helm?.repo?.startsWith('oci:') === true || !EXACT_VERSION.test(helm?.version ?? '');
}
