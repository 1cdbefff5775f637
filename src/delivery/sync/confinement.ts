// What a team may deliver to a cluster that it does not own, as far as the manifest alone can tell.
// The manifests are final: overrides and traits have been applied.
import { isRecord } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest } from '../../kube/objects.ts';
import { groupKindOf } from '../../kube/refs.ts';
import {
  FIELD_RULES,
  isReservedKind,
  isTeamKind,
  type FieldRule,
} from '../../members/tenancy/guest-rules.ts';
import { describeRef, isSecret } from '../content/render.ts';
import { SERVICE_ACCOUNT_TOKEN } from '../content/server-fields.ts';

export const NOT_ALLOWED = 'NotAllowed';

/** The keys of these maps are the user's own text, and not fields. */
const TEXT_MAPS = new Set(['labels', 'annotations', 'matchLabels', 'nodeSelector', 'selector']);
const KINDS_OF_TEXT = ['ConfigMap', 'Secret'];

/** Most clusters of a fleet get the very same manifests, so each is searched once. */
const brokenRuleOf = memoize(findBrokenRule);

/** Why the team of this hub namespace may not deliver the object. `allowedKinds` is the Cluster's. */
export function confinementViolationOf(
  object: Manifest,
  team: string,
  allowedKinds?: readonly string[],
): string | undefined {
  const name = describeRef({ kind: object.kind, ...object.metadata });
  if (object.metadata.namespace !== team) {
    return describeNotAllowed(`${name} is in another namespace`, team);
  }
  if (!isTeamKind(object, allowedKinds)) return describeKindNotAllowed(object, team);
  if (isSecret(object) && object.type === SERVICE_ACCOUNT_TOKEN) {
    return describeNotAllowed(`${name} is a service-account token`, team);
  }
  const rule = brokenRuleOf(object);
  return (
    rule &&
    `${name} may not ${rule.offence} on a shared cluster; remove ${rule.field}, or ask an administrator to deliver it`
  );
}

export const describeNotAllowed = (violation: string, team: string): string =>
  `${violation}, and namespace ${team} may deliver that only to clusters it claimed; remove it, or ask an administrator to deliver it`;

function describeKindNotAllowed(object: Manifest, team: string): string {
  const name = `${object.kind} ${object.metadata.name}`;
  const groupKind = groupKindOf(object);
  return isReservedKind(groupKind)
    ? describeNotAllowed(`${name} is RBAC or one of Slipway's own kinds`, team)
    : `${name} is not of a kind that teams may deliver there; remove it, or ask an administrator to deliver it or, if the kind is namespaced, to add ${groupKind} to the Cluster's spec.allowedKinds`;
}

/** The whole manifest is searched, because an operator's kind can keep its templates anywhere. */
function findBrokenRule(object: Manifest): FieldRule | undefined {
  if (KINDS_OF_TEXT.includes(groupKindOf(object))) return undefined;
  // A list of work and not recursion, since the depth is the user's choice.
  const pending: unknown[] = [object];
  while (pending.length > 0) {
    const node = pending.pop();
    if (Array.isArray(node)) for (const item of node) pending.push(item);
    if (!isRecord(node)) continue;
    const broken = FIELD_RULES.find((rule) => rule.isBrokenBy(node[rule.field]));
    if (broken) return broken;
    for (const [key, value] of Object.entries(node)) {
      if (!isTextMap(key, value)) pending.push(value);
    }
  }
  return undefined;
}

const isTextMap = (key: string, value: unknown): boolean =>
  TEXT_MAPS.has(key) &&
  isRecord(value) &&
  Object.values(value).every((text) => typeof text === 'string');
