// The templates of the Helm chart that come from the same source as `slipway install`.
import { renderPolicy } from '../api/admission-policy.ts';
import { crdNameOf, kinds } from '../api/kinds.ts';
import { labels } from '../api/names.ts';
import { crds } from '../kube/builtin.ts';
import type { Manifest } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import { toYaml } from '../kube/yaml.ts';
import { crdOf } from './crd.ts';
import { policies } from './policies.ts';
import { clusterApiBinding, roles } from './roles.ts';

const HEADER = '# Made by "npm run generate".\n';
const FIND_FOREIGN_GROUPS =
  '{{- $foreign := include "slipway.foreignGroups" . | fromJsonArray }}\n';
const GROUPS = [...new Set(kinds.map(groupOf))];

const when = (condition: string | undefined, manifest: Manifest): string =>
  condition
    ? `{{- if ${condition} }}\n---\n${toYaml(manifest)}{{- end }}\n`
    : `---\n${toYaml(manifest)}`;

/** Each manifest is left out with the API group that `make` leaves it out with. */
function template(make: (exceptGroups: string[]) => Manifest[]): string {
  const idOf = ({ kind, metadata }: Manifest): string => `${kind} ${metadata.name}`;
  const without = GROUPS.map((group) => ({ group, left: new Set(make([group]).map(idOf)) }));
  const documents = make([]).map((manifest) => {
    const { group } = without.find(({ left }) => !left.has(idOf(manifest))) ?? {};
    return when(group && `not (has "${group}" $foreign)`, manifest);
  });
  return HEADER + FIND_FOREIGN_GROUPS + documents.join('');
}

/** Deleting a CRD deletes its objects, so Helm never does. */
const keptCrds = (exceptGroups: string[]): Manifest[] =>
  kinds
    .filter((kind) => !exceptGroups.includes(groupOf(kind)))
    .map(crdOf)
    .map((crd) => ({
      ...crd,
      metadata: { ...crd.metadata, annotations: { 'helm.sh/resource-policy': 'keep' } },
    }));

const hasLabel = (object: string, label: string, value: string): string =>
  `${object}.metadata.?labels[?'${label}'].orValue('') == '${value}'`;

/**
 * For when the chart is applied without a look at the hub, as by Argo CD or by "helm rollback". A
 * person can still hand a CRD over by labelling it, since that changes no spec.
 */
const foreignCrdGuard: Manifest[] = renderPolicy({
  name: 'foreign-crds',
  on: crds,
  operations: ['UPDATE'],
  when: hasLabel('object', labels.ownCrd, 'true'),
  rules: [
    {
      require: [
        hasLabel('oldObject', labels.ownCrd, 'true'),
        hasLabel('oldObject', labels.managedBy, 'slipway'),
        'object.spec == oldObject.spec',
      ].join(' || '),
      otherwise: `'CRD ' + object.metadata.name + ' belongs to another product; add ' + object.spec.group + ' to skipGroups in the values of the Slipway chart'`,
    },
  ],
}).map((manifest) => ({
  ...manifest,
  // Argo CD would apply the CRDs first.
  metadata: { ...manifest.metadata, annotations: { 'argocd.argoproj.io/sync-wave': '-1' } },
}));

export const chartTemplates = (): Record<string, string> => ({
  'deploy/chart/templates/_crd-names.tpl': `${HEADER}{{- define "slipway.crdNames" }}\n${toYaml(kinds.map(crdNameOf))}{{- end }}\n`,
  'deploy/chart/templates/crds.yaml': template(keptCrds),
  'deploy/chart/templates/policies.yaml': template((exceptGroups) => [
    ...policies(exceptGroups),
    ...foreignCrdGuard,
  ]),
  'deploy/chart/templates/roles.yaml':
    template((exceptGroups) =>
      roles(exceptGroups).filter(({ kind }) => kind !== 'Namespace' && kind !== 'ServiceAccount'),
    ) + when('.Values.clusterApi', clusterApiBinding),
});
