// The names with which an administrator shares a member between teams.

export const tenancyLabels = {
  /** On a Namespace in a member: the hub namespace whose team may deliver into it. */
  tenant: 'slipway.dev/tenant',
  podSecurity: 'pod-security.kubernetes.io/enforce',
} as const;

/** On a namespace that Slipway made: `team` or `administrator`. Release 0.3.0 did not record this. */
export const MADE_FOR_ANNOTATION = 'slipway.dev/made-for';

/** The reason of a delivery that waits for an administrator to hand the team's namespace over. */
export const NOT_HANDED_OVER = 'NamespaceNotHandedOver';

/** The reason of a delivery to a cluster whose credentials may not set up the team's identity. */
export const TEAM_SETUP_REFUSED = 'TeamSetupRefused';

/** The API groups that no Cluster can allow to teams. */
export const RESERVED_GROUPS: readonly string[] = [
  // On a member that is a hub or a peer, these kinds would be acted on with no claim, approval or limit.
  'slipway.dev',
  'scaling.slipway.dev',
  'rocket.hextech.io',
  'claim.tmax.io',
  'infrastructure.cluster.x-k8s.io',
  'config.openshift.io',
  'authentication.liqo.io',
  // A team could bind its own ServiceAccount, and its pods would then write past every check.
  'rbac.authorization.k8s.io',
  'authorization.openshift.io',
];

/** The group of a name such as `Deployment.apps`. It is empty for Kubernetes' core group. */
export const groupIn = (groupKind: string): string => groupKind.split('.').slice(1).join('.');
