// The user as whom Slipway writes for a team, and the Role that limits that user to the team's namespace.
import { managedBySlipway } from '../../api/names.ts';
import type { Manifest } from '../../kube/objects.ts';
import { RBAC } from '../../runtime/rbac.ts';
import { GUEST_KINDS, rulesFor, type GuestKind } from './guest-rules.ts';

const ROLE_NAME = 'slipway-team';
const VERBS = ['get', 'list', 'create', 'patch', 'delete'];

/** OpenShift asks for this right before it lets a Route name its host or carry a certificate. */
const ROUTE_HOSTS = { group: 'route.openshift.io', plural: 'routes/custom-host' };

/** A user and not a ServiceAccount, so that there is no token, and no pod of the team can run as it. */
export const teamUserOf = (team: string): string => `slipway:team:${team}`;

/** `addedKinds` are those that the Cluster allows besides the everyday ones. */
export const teamRole = (
  team: string,
  addedKinds: readonly Pick<GuestKind, 'group' | 'plural'>[],
): Manifest => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'Role',
  metadata: { name: ROLE_NAME, namespace: team, labels: managedBySlipway },
  rules: [
    ...rulesFor(VERBS, [...GUEST_KINDS, ...addedKinds]),
    ...rulesFor(['create', 'update'], [ROUTE_HOSTS]),
  ],
});

export const teamRoleBinding = (team: string): Manifest => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'RoleBinding',
  metadata: { name: ROLE_NAME, namespace: team, labels: managedBySlipway },
  roleRef: { apiGroup: RBAC, kind: 'Role', name: ROLE_NAME },
  subjects: [{ apiGroup: RBAC, kind: 'User', name: teamUserOf(team) }],
});
