// Checks what a renderer has printed, and makes manifests of it.
import { Stalled } from '../../../common/failures.ts';
import { overLimit } from '../../../common/json-size.ts';
import { asRecord, asText, type JsonObject } from '../../../common/json.ts';
import { truncate } from '../../../common/text.ts';
import type { Manifest, ObjectKey } from '../../../kube/objects.ts';
import { MAX_OBJECTS, renderObject } from '../../content/render.ts';
import { withAuthoredFields } from '../../content/server-fields.ts';
import { isHook, isTest } from '../helm/helm-release.ts';
import type { ChartSettings } from './pin.ts';

/** Throws Stalled for output that cannot be delivered. Without `chart`, nothing is a hook. */
export function sourceObjectsIn(
  documents: readonly JsonObject[],
  parent: Required<ObjectKey>,
  chart?: Pick<ChartSettings, 'runsTests'>,
): Manifest[] {
  if (documents.length > MAX_OBJECTS) {
    throw overLimit('the source renders more than', MAX_OBJECTS, 'objects', 'split it');
  }
  const objects = documents
    .map((document) => toManifest(document, parent, chart !== undefined))
    .filter((object) => !chart || chart.runsTests || !isTest(object));
  if (objects.length > 0) return objects;
  throw new Stalled(
    'InvalidResource',
    'the source renders no objects; check its path and its values, or delete the Distribution to remove what it has delivered',
  );
}

function toManifest(
  document: JsonObject,
  parent: Required<ObjectKey>,
  isOfChart: boolean,
): Manifest {
  const { name, generateName } = asRecord(document.metadata);
  const described = [document.kind, name ?? generateName].filter(Boolean).map(asText).join(' ');
  const path = `in the source, (${truncate(described, 300) || 'an object'})`;
  // Slipway finds a hook again by its name, and replaces it each time that it runs.
  const fallback = generateName ? `${asText(generateName)}hook` : parent.name;
  const object = renderObject(document, { ...parent, name: fallback }, path);
  if (name || (generateName && isOfChart && isHook(object))) {
    return withAuthoredFields(object, document);
  }
  throw new Stalled('InvalidResource', `${path}.metadata.name is missing; set it`);
}
