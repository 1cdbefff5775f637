// What an administrator sets up before a team can use a source or a Secret.
import { onTestFinished } from 'vitest';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { repositories } from '../../../src/api/repository.ts';
import { DELIVERABLE_LABEL, SECRET_READER_ROLE } from '../../../src/api/source.ts';
import { secrets, toBase64 } from '../../../src/kube/builtin.ts';
import { hub, kubectl, newNamespace, unique } from '../sandbox/sandbox.ts';

/** A Repository that is deleted when the test ends. */
export async function allowRepository(url, namespace, more = {}) {
  const spec = { url, allowedNamespaces: [namespace], ...more };
  const repository = await hub.create(repositories, { metadata: { name: unique('repo') }, spec });
  onTestFinished(() => hub.delete(repositories, repository.metadata));
  return repository;
}

/** A new namespace that may fetch from this URL. */
export async function teamFor(url) {
  const namespace = await newNamespace();
  await allowRepository(url, namespace);
  return namespace;
}

export const bindSecretReader = (namespace) =>
  kubectl([
    'create',
    'rolebinding',
    SECRET_READER_ROLE,
    `--namespace=${namespace}`,
    `--clusterrole=${SECRET_READER_ROLE}`,
    `--serviceaccount=${SYSTEM_NAMESPACE}:slipway`,
  ]);

export const applySecret = (key, texts, labels = { [DELIVERABLE_LABEL]: 'true' }) =>
  hub.apply(secrets, {
    metadata: { ...key, labels },
    data: Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, toBase64(text)])),
  });
