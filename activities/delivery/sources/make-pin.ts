import { randomBytes } from 'node:crypto';
import type { Distribution } from '../../../src/api/distribution.ts';
import { DEFAULT_HOOK_TIMEOUT_SECONDS, MAX_RELEASE_NAME_LENGTH } from '../../../src/api/source.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { describeSource } from '../../../src/delivery/sources/address.ts';
import type { ChartSettings, Pin } from '../../../src/delivery/sources/pins/pin.ts';
import { formatOf, type SourceTree } from '../../../src/delivery/sources/source-files.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';
import { fetchSecretToDeliver, fetchValues } from './references.ts';

/** A source's files, with the SHA-256 of their archive. */
export interface Archived {
  tree: SourceTree;
  sha256: string;
}

/** The pin for the spec, with the Secrets as they are now. Given the `salt` of an earlier pin, the same content gives the same pin. */
export async function makePin(
  hub: ObjectReader,
  distribution: Distribution,
  archived: Archived | undefined,
  salt = randomBytes(16).toString('hex'),
): Promise<Pin> {
  const { metadata, spec } = distribution;
  const { name, namespace } = metadata;
  const isChart = archived !== undefined && formatOf(archived.tree) === 'chart';
  if (!isChart) checkNoHelmSettings(spec);
  const { values, secretTexts } = await fetchValues(hub, namespace, spec.source?.helm ?? {});
  const secrets = (spec.secretsFrom ?? []).map((reference) =>
    fetchSecretToDeliver(hub, { namespace, name: reference.name }),
  );
  return {
    salt,
    name,
    namespace: spec.targetNamespace ?? namespace,
    secrets: await Promise.all(secrets),
    archive: archived?.sha256,
    chart: isChart ? { ...chartSettingsOf(distribution), values } : undefined,
    resource: spec.resource,
    overrides: spec.overrides ?? [],
    ignoreFields: spec.ignoreFields ?? [],
    secretTexts,
  };
}

function chartSettingsOf({ metadata, spec }: Distribution): Omit<ChartSettings, 'values'> {
  const { releaseName = metadata.name, test, timeoutSeconds } = spec.source?.helm ?? {};
  if (releaseName.length > MAX_RELEASE_NAME_LENGTH) {
    throw new Stalled(
      'InvalidSource',
      `the name of a Helm release has at most ${MAX_RELEASE_NAME_LENGTH} characters, and this Distribution's is longer; set spec.source.helm.releaseName`,
    );
  }
  return {
    releaseName,
    runsTests: test === true,
    timeoutSeconds: timeoutSeconds ?? DEFAULT_HOOK_TIMEOUT_SECONDS,
  };
}

function checkNoHelmSettings({ source, overrides = [] }: Distribution['spec']): void {
  if (!source || !(source.helm ?? overrides.some(({ values }) => values))) return;
  throw new Stalled(
    'InvalidSource',
    `the spec has settings or values for Helm, but there is no Chart.yaml at its path in ${describeSource(source)}; correct the path, or remove them`,
  );
}
