// Reads the Secrets and ConfigMaps that `valuesFrom` and `secretsFrom` name.
import { SERVICE_ACCOUNT_NAME, SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import {
  DELIVERABLE_LABEL,
  SECRET_READER_ROLE,
  type HelmSettings,
  type ValuesReference,
} from '../../../src/api/source.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { MAX_DEPTH, measure } from '../../../src/common/json-size.ts';
import { isRecord, type JsonObject } from '../../../src/common/json.ts';
import { CONTENT_LIMIT } from '../../../src/delivery/content/limits.ts';
import { escapeVariables } from '../../../src/delivery/content/variables.ts';
import { secretTextsIn } from '../../../src/delivery/sources/redaction.ts';
import { isSecretReaderIn } from '../../../src/delivery/sources/secret-reader.ts';
import { configMaps, secrets, type Secret } from '../../../src/kube/builtin.ts';
import {
  keyText,
  type KubeObject,
  type ObjectKey,
  type Resource,
} from '../../../src/kube/objects.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';

type Key = Required<ObjectKey>;

export interface ResolvedValues {
  /** Weakest first, with their variables still to be filled in. */
  values: JsonObject[];
  /** Those that came from Secrets. */
  secretTexts: string[];
}

/** All of a chart's values: the files of `valuesFrom`, then `values`, then the entries with a `targetPath`. */
export async function fetchValues(
  hub: ObjectReader,
  namespace: string,
  { values: inline, valuesFrom = [] }: HelmSettings,
): Promise<ResolvedValues> {
  const [files, singles, secretTexts]: [JsonObject[], JsonObject[], string[][]] = [[], [], []];
  for (const reference of valuesFrom) {
    const found = await fetchText(hub, namespace, reference);
    if (!found) continue;
    const { targetPath, kind } = reference;
    const values = targetPath ? valueAtPath(targetPath, found.text) : parseValues(found);
    (targetPath ? singles : files).push(values);
    if (kind === 'Secret') secretTexts.push(secretTextsIn(values));
  }
  const values = [...files, ...(inline ? [inline] : []), ...escapeVariables(singles)];
  measure(values, CONTENT_LIMIT, "the sum of the chart's values");
  return { values, secretTexts: [...new Set(secretTexts.flat())] };
}

/** The manifest of a Secret that is delivered by reference. Its labels and annotations are about the hub, and stay there. */
export async function fetchSecretToDeliver(hub: ObjectReader, key: Key): Promise<JsonObject> {
  const secret = await fetchDeliverableSecret(hub, key);
  if (!secret) throw notFound(`Secret ${keyText(key)}, which spec.secretsFrom names,`);
  const { type, data } = secret;
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name: key.name }, type, data };
}

interface FoundText {
  text: string;
  /** Names it in errors. */
  source: string;
}

async function fetchText(
  hub: ObjectReader,
  namespace: string,
  { kind, name, valuesKey = 'values.yaml', optional }: ValuesReference,
): Promise<FoundText | undefined> {
  const key = { namespace, name };
  const isSecret = kind === 'Secret';
  const object = await (isSecret ? fetchDeliverableSecret(hub, key) : read(hub, configMaps, key));
  const what = `${kind} ${keyText(key)}`;
  const source = `the key ${valuesKey} of ${what}`;
  const stored = new Map(Object.entries(object?.data ?? {})).get(valuesKey);
  if (stored !== undefined) {
    return { source, text: isSecret ? Buffer.from(stored, 'base64').toString() : stored };
  }
  if (optional) return undefined;
  throw notFound(`${object ? source : what}, which valuesFrom names,`);
}

async function fetchDeliverableSecret(hub: ObjectReader, key: Key): Promise<Secret | undefined> {
  const secret = await read(hub, secrets, key);
  if (!secret || secret.metadata.labels?.[DELIVERABLE_LABEL] === 'true') return secret;
  throw new Stalled(
    'SecretNotDeliverable',
    `Secret ${keyText(key)} may not leave the hub; to allow it, run "kubectl label secret ${key.name} -n ${key.namespace} ${DELIVERABLE_LABEL}=true"`,
  );
}

async function read<T extends KubeObject>(
  hub: ObjectReader,
  resource: Resource<T>,
  key: Key,
): Promise<T | undefined> {
  if (await isSecretReaderIn(hub, key.namespace)) return hub.get(resource, key);
  throw new Stalled(
    'ReferenceForbidden',
    `Slipway may not read ${resource.kind} ${keyText(key)}; an administrator can run "kubectl create rolebinding ${SECRET_READER_ROLE} -n ${key.namespace} --clusterrole=${SECRET_READER_ROLE} --serviceaccount=${SYSTEM_NAMESPACE}:${SERVICE_ACCOUNT_NAME}"`,
  );
}

const notFound = (what: string): Stalled =>
  new Stalled('ReferenceNotFound', `${what} does not exist; create it, or correct the reference`);

function parseValues({ text, source }: FoundText): JsonObject {
  const [values = {}, ...more] = parseDocuments(text, source);
  if (isRecord(values) && more.length === 0) return values;
  throw new Stalled(
    'InvalidValues',
    `${source} is not one YAML map of values; correct it, or set targetPath to use its text as one value`,
  );
}

/** As with Helm's `--set`, a backslash makes a dot part of a key. */
function valueAtPath(targetPath: string, text: string): JsonObject {
  const keys = targetPath.split(/(?<!\\)\./).map((key) => key.replaceAll('\\.', '.'));
  if (keys.length >= MAX_DEPTH || keys.some((key) => key === '' || /\[\d*\]$/.test(key))) {
    throw new Stalled(
      'InvalidValues',
      `the targetPath "${targetPath}" is not a path of keys such as auth.password; to set an item of a list, give the whole list in a file of values`,
    );
  }
  return keys.reduceRight<unknown>((inner, key) => ({ [key]: inner }), text) as JsonObject;
}
