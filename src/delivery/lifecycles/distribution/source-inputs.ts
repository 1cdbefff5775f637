import type { Distribution } from '../../../api/distribution.ts';
import { SYSTEM_NAMESPACE } from '../../../api/names.ts';
import { repositories } from '../../../api/repository.ts';
import { digest } from '../../../common/digest.ts';
import {
  configMapVersions,
  fetchResourceVersion,
  secretVersions,
  type ObjectReader,
} from '../../../runtime/readers.ts';
import { isPinned } from '../../content/content.ts';
import type { SourceInputs } from '../../sources/pins/requests.ts';
import { isSecretReaderIn } from '../../sources/secret-reader.ts';

/** Undefined for a Distribution that needs nothing pinned. */
export async function readSourceInputs(
  { metadata, spec, status }: Distribution,
  hub: ObjectReader,
): Promise<SourceInputs | undefined> {
  if (!isPinned(spec) || metadata.deletionTimestamp) return undefined;
  const references = [
    ...(spec.secretsFrom ?? []).map(({ name }) => ({ kind: 'Secret', name })),
    ...(spec.source?.helm?.valuesFrom ?? []),
  ];
  const mayRead = references.length > 0 && (await isSecretReaderIn(hub, metadata.namespace));
  const versions = (mayRead ? references : []).map(({ kind, name }) =>
    fetchResourceVersion(hub, kind === 'Secret' ? secretVersions : configMapVersions, {
      namespace: metadata.namespace,
      name,
    }),
  );
  const { problem, changesSeen } = status?.source ?? {};
  return {
    references: digest(await Promise.all(versions)),
    // Otherwise each edit of a Repository would wake every Distribution that has a source.
    access: problem?.access === undefined ? undefined : await readAccessDigest(hub),
    changesSeen,
  };
}

/** Changes with any Repository or its credentials. */
export async function readAccessDigest(hub: ObjectReader): Promise<string> {
  const versions = (await hub.list(repositories)).map(async ({ metadata, spec }) => {
    const key = spec.secretRef && { namespace: SYSTEM_NAMESPACE, name: spec.secretRef.name };
    const credentials = key && (await fetchResourceVersion(hub, secretVersions, key));
    return `${metadata.uid} ${metadata.generation} ${credentials}`;
  });
  return digest((await Promise.all(versions)).sort());
}
