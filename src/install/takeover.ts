// What must hold before Slipway's CRDs replace another product's. The chart makes the same checks in
// `_takeover.tpl`.
import type { Kind } from '../api/kind.ts';
import { crdNameOf } from '../api/kinds.ts';
import { labels, managedBySlipway } from '../api/names.ts';
import { formatList } from '../common/text.ts';
import { crds } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { keyText, metadataOf, type KubeObject } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import { versionNamesOf } from './crd.ts';
import { droppedFields, fieldTreeOf } from './field-tree.ts';
import { findLeftoverWebhooks } from './leftover-webhooks.ts';

const NO_CONVERSION = { spec: { conversion: { strategy: 'None', webhook: null } } };

/**
 * Returns those of `kinds` whose CRD Slipway did not install. Throws, with every reason at once, if
 * replacing them would fail or lose something. It changes nothing.
 */
export async function checkTakeover(hub: KubeClient, kinds: Kind[]): Promise<Kind[]> {
  const live = await Promise.all(
    kinds.map((kind) => hub.get(metadataOf(crds), { name: crdNameOf(kind) })),
  );
  // The label slipway.dev/own does not tell, because a person hands a CRD over with it.
  const isForeign = (crd: KubeObject | undefined): boolean =>
    crd !== undefined &&
    crd.metadata.labels?.[labels.managedBy] !== managedBySlipway[labels.managedBy];
  const foreign = kinds.filter((_, index) => isForeign(live[index]));
  if (foreign.length === 0) return [];

  const problems = await findLeftoverWebhooks(hub, foreign);
  for (const kind of foreign) problems.push(...(await findCrdProblems(hub, kind)));
  if (problems.length === 0) return foreign;
  const heading = "Slipway cannot take over the other product's CRDs, and has changed nothing:";
  throw new Error([heading, ...problems].join('\n- '));
}

/**
 * Removes what an apply would leave in place: a conversion webhook that goes with the other product,
 * and an owner whose deletion would delete the CRD and all its objects.
 */
export async function detachCrds(hub: KubeClient, kinds: Kind[]): Promise<void> {
  for (const kind of kinds) {
    const patch = { metadata: { ownerReferences: null }, ...NO_CONVERSION };
    await hub.patch(crds, { name: crdNameOf(kind) }, patch);
  }
}

async function findCrdProblems(hub: KubeClient, kind: Kind): Promise<string[]> {
  const name = crdNameOf(kind);
  const crd = await hub.get(crds, { name });
  if (!crd) return [];
  const { scope, versions, conversion } = crd.spec;
  if ((scope === 'Namespaced') !== kind.namespaced) {
    return [`CRD ${name} has the scope ${scope}, and Slipway's has not; install on another hub`];
  }
  const served = versionNamesOf(kind);
  const unserved = (crd.status?.storedVersions ?? []).filter((each) => !served.includes(each));
  if (unserved.length > 0) {
    return [
      `CRD ${name} has stored objects as ${unserved.join(', ')}, and Slipway serves only ${served.join(', ')}; migrate them with the other product, and remove that version from status.storedVersions`,
    ];
  }
  // Reading in the version in which objects are stored needs no conversion, unless some are older.
  const stored = versions.find(({ storage }) => storage)?.name;
  try {
    return await findDroppedFields(hub, kind, `${groupOf(kind)}/${stored}`);
  } catch (error) {
    if (!(error instanceof ApiError && error.code >= 429 && conversion?.webhook)) throw error;
    return [
      `the objects of CRD ${name} cannot be read (${error.message}); if its conversion webhook is gone, run: kubectl patch crd ${name} --type=merge -p '${JSON.stringify(NO_CONVERSION)}'`,
    ];
  }
}

async function findDroppedFields(
  hub: KubeClient,
  kind: Kind,
  apiVersion: string,
): Promise<string[]> {
  const tree = fieldTreeOf(kind);
  const holders = new Map<string, string[]>();
  for await (const { items } of hub.pages({ ...kind, apiVersion })) {
    for (const object of items) {
      for (const path of new Set(droppedFields(object, tree))) {
        const names = holders.get(path) ?? [];
        names.push(keyText(object.metadata));
        holders.set(path, names);
      }
    }
  }
  return [...holders].map(
    ([path, names]) =>
      `${kind.kind} ${formatList(names)} would lose ${path}, which Slipway does not have; remove that field, or keep the other product`,
  );
}
