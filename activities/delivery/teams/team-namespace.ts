// A team's namespace in one shared member: makes it or confirms that it is the team's, and keeps the
// Role of the team's identity there. Deliveries that ask at the same time share one request.
import { isDeepStrictEqual } from 'node:util';
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { labels } from '../../../src/api/names.ts';
import { groupIn, MADE_FOR_ANNOTATION, tenancyLabels } from '../../../src/api/tenancy.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { isOfTeam } from '../../../src/delivery/intent/owner-id.ts';
import { clusterRoleBindings, namespaces, roleBindings } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import { metadataOf, type KubeObject } from '../../../src/kube/objects.ts';
import { groupKindOf, groupOf } from '../../../src/kube/refs.ts';
import { SharedRequest } from '../../../src/kube/shared-request.ts';
import { isReservedKind } from '../../../src/members/tenancy/guest-rules.ts';
import {
  alreadyHasRights,
  implicitNamespace,
  isHandedOver,
  isMadeForUnknown,
  isServiceAccountOf,
  lacksOnlyTenant,
  notHandedOver,
} from '../../../src/members/tenancy/namespaces.ts';
import { teamRole, teamRoleBinding } from '../../../src/members/tenancy/team-identity.ts';
import { explainTeamSetupError, RetryLater } from '../objects/errors.ts';
import { discoverInAnyVersion } from '../objects/lookup.ts';
import { ownerMarkOf } from '../objects/ownership.ts';

export interface Team {
  /** The hub namespace, which is also the name of the namespace in the member. */
  name: string;
  /** The Cluster's `spec.allowedKinds`. */
  allowedKinds: readonly string[];
  /** The objects that the team's Distributions and Applications may have delivered. */
  fetchInventory(): Promise<ObjectRef[]>;
}

export class TeamNamespace {
  readonly team: Team;
  readonly #member: KubeClient;
  readonly #opening = new SharedRequest(() => this.#explained(() => this.#open()));
  readonly #openingIfHandedOver = new SharedRequest(() =>
    this.#explained(() => this.#openIfHandedOver()),
  );
  readonly #granting = new SharedRequest(() => this.#explained(() => this.#grant()));
  /** The UID of the namespace in which this worker has applied the Role. */
  #grantedIn?: string;

  constructor(member: KubeClient, team: Team) {
    this.#member = member;
    this.team = team;
  }

  /** Makes the namespace ready for a delivery. Throws `Stalled` if it is not the team's. */
  open(): Promise<void> {
    return this.#opening.fresh();
  }

  /** Makes the namespace ready for a removal. False if the team's identity has no rights there. */
  openIfHandedOver(): Promise<boolean> {
    return this.#openingIfHandedOver.fresh();
  }

  /** Applies the Role and its binding again. */
  grant(): Promise<void> {
    return this.#granting.fresh();
  }

  /** Throws what `open` would throw, and writes nothing. Undefined if the namespace is yet to be made. */
  async check(): Promise<KubeObject | undefined> {
    const { name } = this.team;
    const live = await this.#member.get(namespaces, { name });
    if (!live) {
      await this.#checkNoRightsAwait();
      return undefined;
    }
    if (live.metadata.deletionTimestamp) {
      throw new RetryLater('Terminating', `namespace ${name} is being deleted`);
    }
    if (isHandedOver(live)) return live;
    if (isMadeForUnknown(live) && lacksOnlyTenant(live) && (await this.#holdsCopies())) return live;
    throw notHandedOver(live);
  }

  async #open(): Promise<void> {
    const { name } = this.team;
    const namespace = await retryOnConflict(async () => {
      const live = await this.check();
      if (!live) return this.#member.create(namespaces, implicitNamespace(name, 'team'));
      if (!isMadeForUnknown(live)) return live;
      // From now on the label decides, so that an administrator can take the namespace back.
      return this.#member.patch(namespaces, live.metadata, {
        metadata: {
          resourceVersion: live.metadata.resourceVersion,
          labels: { [tenancyLabels.tenant]: name },
          annotations: { [MADE_FOR_ANNOTATION]: 'team' },
        },
      });
    });
    await this.#grantOnceIn(namespace);
  }

  async #openIfHandedOver(): Promise<boolean> {
    const live = await this.#member.get(namespaces, { name: this.team.name });
    if (!live || live.metadata.deletionTimestamp || !isHandedOver(live)) return false;
    await this.#grantOnceIn(live);
    return true;
  }

  async #grantOnceIn({ metadata: { uid } }: KubeObject): Promise<void> {
    if (this.#grantedIn === uid) return;
    await this.grant();
    this.#grantedIn = uid;
  }

  async #grant(): Promise<void> {
    const { name, allowedKinds } = this.team;
    const addedKinds = [];
    for (const groupKind of allowedKinds.filter((each) => !isReservedKind(each))) {
      const [kind = ''] = groupKind.split('.');
      const group = groupIn(groupKind);
      // A kind that cannot be discovered now is added when a delivery of it is refused.
      const served = await discoverInAnyVersion(this.#member, group, kind).catch(
        ignoring(404, 503),
      );
      if (served?.namespaced) addedKinds.push({ group, plural: served.plural });
    }
    await this.#member.applyManifest(teamRole(name, addedKinds));
    await this.#member.applyManifest(teamRoleBinding(name));
  }

  /** A binding can outlive or precede its namespace, and whoever gets that name can create the ServiceAccount. */
  async #checkNoRightsAwait(): Promise<void> {
    const { name } = this.team;
    for (const resource of [clusterRoleBindings, roleBindings]) {
      const binding = (await this.#member.list(resource)).find(({ subjects = [] }) =>
        subjects.some((subject) => isServiceAccountOf(name, subject)),
      );
      if (binding) {
        throw alreadyHasRights(name, describeRef({ kind: resource.kind, ...binding.metadata }));
      }
    }
  }

  /** The hub says only which kinds to look for, because an inventory also lists what was refused. */
  async #holdsCopies(): Promise<boolean> {
    const { name } = this.team;
    const inventory = await this.team.fetchInventory();
    for (const type of new Map(inventory.map((ref) => [groupKindOf(ref), ref])).values()) {
      const served = await discoverInAnyVersion(this.#member, groupOf(type), type.kind);
      if (!served?.namespaced) continue;
      const selection = { namespace: name, labelSelector: labels.owner };
      const copies = await this.#member.list(metadataOf(served), selection);
      if (copies.some((copy) => isOfTeam(name, ownerMarkOf(copy)))) return true;
    }
    return false;
  }

  #explained<T>(work: () => Promise<T>): Promise<T> {
    return work().catch((error: unknown) => {
      throw explainTeamSetupError(error, this.team.name);
    });
  }
}

/** Keeps each `TeamNamespace` for as long as its member's client, which is replaced whenever the Cluster's spec changes. */
export class TeamNamespaces {
  readonly #byMember = new WeakMap<KubeClient, Map<string, TeamNamespace>>();

  of(member: KubeClient, team: Team): TeamNamespace {
    const ofMember = this.#byMember.get(member) ?? new Map<string, TeamNamespace>();
    this.#byMember.set(member, ofMember);
    const kept = ofMember.get(team.name);
    if (kept && isDeepStrictEqual(kept.team.allowedKinds, team.allowedKinds)) return kept;
    const namespace = new TeamNamespace(member, team);
    ofMember.set(team.name, namespace);
    return namespace;
  }
}
