// The templates of the Helm chart that come from the same source as `slipway install`.
import { renderPolicy } from '../api/admission-policy.ts';
import { cloudAccounts } from '../api/cloud-account.ts';
import { crdNameOf, kinds } from '../api/kinds.ts';
import { labels, ROCKET_NAMESPACE } from '../api/names.ts';
import { crds } from '../kube/builtin.ts';
import type { Manifest } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import { toYaml } from '../kube/yaml.ts';
import { autoscalingManifests } from './autoscaling.ts';
import { crdOf, versionNamesOf } from './crd.ts';
import { fieldTreeOf } from './field-tree.ts';
import { policies } from './policies/index.ts';
import { clusterApiBinding, roles } from './roles.ts';

const HEADER = '# Made by "npm run generate".\n';
const FIND_FOREIGN_GROUPS =
  '{{- $foreign := include "slipway.foreignGroups" . | fromJsonArray }}\n';
const GROUPS = [...new Set(kinds.map(groupOf))];

const when = (condition: string | undefined, manifest: Manifest): string =>
  condition
    ? `{{- if ${condition} }}\n---\n${toYaml(manifest)}{{- end }}\n`
    : `---\n${toYaml(manifest)}`;

/**
 * A template of the manifests that `make` returns. If `make` leaves a manifest out for an API group,
 * so does the template when another product serves that group.
 */
function template(make: (exceptGroups: string[]) => Manifest[]): string {
  const idOf = ({ kind, metadata }: Manifest): string => `${kind} ${metadata.name}`;
  const idsWithout = new Map(GROUPS.map((group) => [group, make([group]).map(idOf)]));
  const documents = make([]).map((manifest) => {
    const group = GROUPS.find((each) => !idsWithout.get(each)?.includes(idOf(manifest)));
    return when(group && `not (has "${group}" $foreign)`, manifest);
  });
  return HEADER + FIND_FOREIGN_GROUPS + documents.join('');
}

/** Deleting a CRD deletes its objects, so Helm is told to keep the CRDs. */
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
 * Protects another product's CRDs when the chart is applied without reading the hub, as Argo CD and
 * "helm rollback" do. A person can still hand a CRD over by labelling it, which changes no spec.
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
  // Argo CD would otherwise apply the CRDs before this policy.
  metadata: { ...manifest.metadata, annotations: { 'argocd.argoproj.io/sync-wave': '-1' } },
}));

/** Helm refuses to install over a namespace that it does not own, and must never delete one that holds Distributions. */
const rocketNamespace = when(`not (lookup "v1" "Namespace" "" "${ROCKET_NAMESPACE}")`, {
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: {
    name: ROCKET_NAMESPACE,
    annotations: {
      'helm.sh/resource-policy': 'keep',
      'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    },
  },
});

const autoscaling = autoscalingManifests({
  autoscalerRepository: '{{ .Values.autoscaling.repository }}',
  autoscalerTags: '{{ .Values.autoscaling.tags | join `,` }}',
})
  .map((manifest) => when('.Values.autoscaling.enabled', manifest))
  .join('');

/** What `_takeover.tpl` compares another product's CRDs and objects with. No other product serves Slipway's own groups. */
const servedKinds = kinds
  .filter((kind) => !groupOf(kind).endsWith(groupOf(cloudAccounts)))
  .map((kind) =>
    JSON.stringify({
      name: crdNameOf(kind),
      scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      versions: versionNamesOf(kind),
      fields: fieldTreeOf(kind),
    }),
  );

export const chartTemplates = (): Record<string, string> => ({
  'deploy/chart/templates/_crd-names.tpl': `${HEADER}{{- define "slipway.crdNames" }}\n${toYaml(kinds.map(crdNameOf))}{{- end }}\n`,
  'deploy/chart/templates/_served-kinds.tpl': `${HEADER}{{- define "slipway.servedKinds" }}\n[${servedKinds.join(',\n')}]\n{{- end }}\n`,
  'deploy/chart/templates/crds.yaml': `${template(keptCrds)}{{- include "slipway.checkTakeover" . }}\n`,
  'deploy/chart/templates/policies.yaml': template((exceptGroups) => [
    ...policies(exceptGroups),
    ...foreignCrdGuard,
  ]),
  'deploy/chart/templates/roles.yaml':
    template((exceptGroups) =>
      roles(exceptGroups).filter(({ kind }) => kind !== 'Namespace' && kind !== 'ServiceAccount'),
    ) +
    when('.Values.clusterApi', clusterApiBinding) +
    autoscaling +
    rocketNamespace,
});
