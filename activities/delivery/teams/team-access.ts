// How one delivery acts for a team on a shared member. Slipway's own checks are the first fence. The
// second is the member's RBAC: the team's objects are written as a user who has rights nowhere else.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { annotations } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { isOfTeam } from '../../../src/delivery/intent/owner-id.ts';
import { describeNotAllowed, NOT_ALLOWED } from '../../../src/delivery/sync/confinement.ts';
import { namespaced } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { UnreachableError } from '../../../src/kube/errors.ts';
import { metadataOf, type Manifest } from '../../../src/kube/objects.ts';
import { groupKindOf, groupOf, type ObjectType } from '../../../src/kube/refs.ts';
import { isTeamKind } from '../../../src/members/tenancy/guest-rules.ts';
import { teamUserOf } from '../../../src/members/tenancy/team-identity.ts';
import { discoverResource } from '../objects/apply.ts';
import { explainTeamSetupError, isForbidden } from '../objects/errors.ts';
import { ownerMarkOf } from '../objects/ownership.ts';
import type { TeamNamespace } from './team-namespace.ts';

type Work<T> = (client: KubeClient) => Promise<T>;

/** Decides whether, and as whom, an owner's objects are written to one member. */
export interface Access {
  /** Throws unless these objects may be delivered, and makes their namespace ready. */
  prepare(objects: readonly Manifest[]): Promise<void>;
  /** Throws what `prepare` would throw, and writes nothing. */
  check(objects: readonly Manifest[]): Promise<void>;
  /** Runs `work` on one object, after `prepare`. It may be run twice. */
  write<T>(type: ObjectType, work: Work<T>): Promise<T>;
  /** Runs `work`, which makes only reads and dry runs, after `check`. */
  preview<T>(type: ObjectType, work: Work<T>): Promise<T>;
  /** Runs `work`, which deletes or releases an object that carries the owner's mark. */
  remove<T>(ref: ObjectRef, work: Work<T>): Promise<T>;
}

/** For an administrator, and for a team on a cluster that it claimed. */
export const fullAccess = (member: KubeClient): Access => ({
  prepare: () => Promise.resolve(),
  check: () => Promise.resolve(),
  write: (_type, work) => work(member),
  preview: (_type, work) => work(member),
  remove: (_ref, work) => work(member),
});

const networkPolicies = {
  ...namespaced('networking.k8s.io/v1', 'NetworkPolicy'),
  plural: 'networkpolicies',
};

/** An API server learns of a new binding through a watch, and so a moment after it was written. */
const AUTHORIZER_TIMEOUT_MS = 10_000;

export class TeamAccess implements Access {
  readonly #member: KubeClient;
  readonly #asTeam: KubeClient;
  readonly #namespace: TeamNamespace;
  readonly #team: string;
  readonly #signal: AbortSignal;

  constructor(member: KubeClient, namespace: TeamNamespace, signal: AbortSignal) {
    this.#team = namespace.team.name;
    this.#member = member;
    this.#asTeam = member.as({ user: teamUserOf(this.#team) });
    this.#namespace = namespace;
    this.#signal = signal;
  }

  async prepare(objects: readonly Manifest[]): Promise<void> {
    await this.#checkNamespaced(objects);
    await this.#untilAborted(this.#namespace.open());
    await this.#checkNetworkPolicies(objects);
  }

  async check(objects: readonly Manifest[]): Promise<void> {
    await this.#checkNamespaced(objects);
    await this.#untilAborted(this.#namespace.check());
    await this.#checkNetworkPolicies(objects);
  }

  async write<T>(type: ObjectType, work: Work<T>): Promise<T> {
    try {
      return await work(this.#asTeam);
    } catch (error) {
      if (!isForbidden(error)) throw error;
    }
    // The Role may be too new, or someone has deleted it. If admission refused, it will again.
    await this.#untilAborted(this.#namespace.grant());
    await waitFor(() => this.#fetchIsGranted(type), {
      timeoutMs: AUTHORIZER_TIMEOUT_MS,
      onTimeout: () =>
        new Error(`the Role of ${teamUserOf(this.#team)} is not in force for ${type.kind} yet`),
    });
    return work(this.#asTeam);
  }

  /** Before the first delivery there is no Role, and a preview must not make one. The first fence holds either way. */
  async preview<T>(type: ObjectType, work: Work<T>): Promise<T> {
    return work((await this.#fetchIsGranted(type)) ? this.#asTeam : this.#member);
  }

  /** A copy from a time when the team had more rights is beyond its identity, so Slipway removes that itself. */
  async remove<T>(ref: ObjectRef, work: Work<T>): Promise<T> {
    const isWithinRights =
      ref.namespace === this.#team &&
      isTeamKind(ref, this.#namespace.team.allowedKinds) &&
      (await this.#untilAborted(this.#namespace.openIfHandedOver()));
    return isWithinRights ? this.write(ref, work) : work(this.#member);
  }

  /** Only the member knows whether a kind is cluster-scoped. */
  async #checkNamespaced(objects: readonly Manifest[]): Promise<void> {
    for (const object of objects) {
      if ((await discoverResource(this.#member, object)).namespaced) continue;
      const violation = `${object.kind} ${object.metadata.name} is cluster-scoped`;
      throw new Stalled(NOT_ALLOWED, describeNotAllowed(violation, this.#team));
    }
  }

  /** NetworkPolicies add up, so any of the team's could open what another one closes. */
  async #checkNetworkPolicies(objects: readonly Manifest[]): Promise<void> {
    const policy = objects.find((each) => groupKindOf(each) === groupKindOf(networkPolicies));
    if (!policy) return;
    const present = await this.#member.list(metadataOf(networkPolicies), { namespace: this.#team });
    const foreign = present.find(
      (each) =>
        !isOfTeam(
          this.#team,
          ownerMarkOf(each) ?? each.metadata.annotations?.[annotations.releasedBy],
        ),
    );
    if (!foreign) return;
    throw new Stalled(
      NOT_ALLOWED,
      `NetworkPolicy ${policy.metadata.name} could open what NetworkPolicy ${foreign.metadata.name} closes, which is not the team's; remove yours, or ask an administrator to deliver it. If the other one goes, run "slipway retry"`,
    );
  }

  async #fetchIsGranted(type: ObjectType): Promise<boolean> {
    const { plural } = await discoverResource(this.#member, type);
    const resourceAttributes = {
      namespace: this.#team,
      group: groupOf(type),
      resource: plural,
      verb: 'patch',
    };
    const { status } = await this.#asTeam
      .send<{ status: { allowed: boolean } }>({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
        body: { spec: { resourceAttributes } },
      })
      .catch((error: unknown) => {
        throw explainTeamSetupError(error, this.#team);
      });
    return status.allowed;
  }

  /** Other deliveries may be waiting for the same request, so this one's deadline must not cancel it. */
  async #untilAborted<T>(shared: Promise<T>): Promise<T> {
    const aborted = Promise.withResolvers<never>();
    const abort = (): void =>
      aborted.reject(new UnreachableError(this.#member.endpoint.server, this.#signal.reason));
    if (this.#signal.aborted) abort();
    this.#signal.addEventListener('abort', abort);
    try {
      return await Promise.race([shared, aborted.promise]);
    } finally {
      this.#signal.removeEventListener('abort', abort);
    }
  }
}
