// Whose a namespace in a member is. A team delivers only into the one that has its hub namespace's name.
import { labels } from '../../api/names.ts';
import { MADE_FOR_ANNOTATION, NOT_HANDED_OVER, tenancyLabels } from '../../api/tenancy.ts';
import { Stalled } from '../../common/failures.ts';
import type { KubeObject, ObjectMeta } from '../../kube/objects.ts';

const { tenant, podSecurity } = tenancyLabels;
const IMPLICIT = { [labels.implicitNamespace]: 'true' };
const BASELINE = { [podSecurity]: 'baseline' };

/** The labels that give a namespace to the team of the same name. */
export const handOverLabels = (team: string): Record<string, string> => ({
  [tenant]: team,
  ...BASELINE,
});

export const isHandedOver = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[tenant] === metadata.name && metadata.labels[podSecurity] !== undefined;

/** A namespace that Slipway makes because a delivered object needs it. */
export const implicitNamespace = (name: string, madeFor: 'team' | 'administrator'): KubeObject => ({
  metadata: {
    name,
    labels: { ...IMPLICIT, ...(madeFor === 'team' && handOverLabels(name)) },
    annotations: { [MADE_FOR_ANNOTATION]: madeFor },
  },
});

/** The labels that such a namespace keeps when a Distribution that listed it lets go. A team's pods stay confined. */
export function labelsAfterRelease(metadata: ObjectMeta): Record<string, string> {
  const hasHadTeam =
    metadata.labels?.[tenant] !== undefined ||
    metadata.annotations?.[MADE_FOR_ANNOTATION] === 'team';
  return { ...IMPLICIT, ...(hasHadTeam && BASELINE) };
}

/** Whether Slipway made this namespace without recording for whom. It is then a team's if it holds the team's copies. */
export const isMadeForUnknown = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[labels.implicitNamespace] !== undefined &&
  metadata.annotations?.[MADE_FOR_ANNOTATION] === undefined;

export const lacksOnlyTenant = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[tenant] === undefined && metadata.labels?.[podSecurity] !== undefined;

interface Subject {
  kind: string;
  name: string;
  namespace?: string;
}

/** Whether a binding's subject stands for ServiceAccounts of this namespace, in any of RBAC's three spellings. */
export const isServiceAccountOf = (namespace: string, subject: Subject): boolean =>
  subject.kind === 'ServiceAccount'
    ? subject.namespace === namespace
    : subject.name === `system:serviceaccounts:${namespace}` ||
      subject.name.startsWith(`system:serviceaccount:${namespace}:`);

export function notHandedOver({ metadata }: KubeObject): Stalled {
  const { name, labels: present = {} } = metadata;
  // The command must neither lower `restricted` nor leave `privileged` in place.
  const level = present[podSecurity] === 'restricted' ? 'restricted' : 'baseline';
  return new Stalled(
    NOT_HANDED_OVER,
    `namespace ${name} exists there and has not been handed over to the team, so nothing is delivered, and existing copies keep running. To give it to the team, with its Secrets and ServiceAccounts, the cluster's administrator can run "${labelCommand(name, level)}"`,
  );
}

export const alreadyHasRights = (name: string, binding: string): Stalled =>
  new Stalled(
    NOT_HANDED_OVER,
    `namespace ${name} is not created there, because ${binding} already gives rights to its ServiceAccounts. To give the team those rights, the cluster's administrator can run "kubectl create namespace ${name} && ${labelCommand(name, 'baseline')}"`,
  );

const labelCommand = (name: string, level: string): string =>
  `kubectl label --overwrite namespace ${name} ${tenant}=${name} ${podSecurity}=${level}`;
