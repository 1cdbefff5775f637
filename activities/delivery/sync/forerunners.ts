// A dry run cannot see what its own release writes first. This tells which refusals may be due to that.
import { valueAt } from '../../../src/common/json.ts';
import { isCustomKind } from '../../../src/delivery/health/custom-resources.ts';
import { CRD } from '../../../src/delivery/sync/pruning.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { groupKindOf, groupOf } from '../../../src/kube/refs.ts';
import { Refused, RetryLater } from '../objects/errors.ts';

/** These change what admission answers in their namespace, and the answer need not name them. */
const NAMESPACE_POLICIES = ['Namespace', 'ResourceQuota', 'LimitRange'];
const RBAC_KINDS = ['Role', 'ClusterRole', 'RoleBinding', 'ClusterRoleBinding'];

/** The answers of RBAC, and of OpenShift's security context constraints, which a role grants too. */
const LACKS_RIGHTS = /cannot \w+ resource|security context constraint/;

/** An operator needs a ClusterRoleBinding to install its CRDs, and a custom resource can ask one to make more. */
const mayAddKinds = (object: Manifest): boolean =>
  ['APIService', 'ClusterRoleBinding'].includes(object.kind) ||
  (groupOf(object).includes('.') && !groupOf(object).endsWith('.k8s.io'));

/** The objects of a release that are written before the one in question. */
export class Forerunners {
  /** The kinds whose CRD is among them. */
  readonly #defined = new Set<string>();
  /** The namespaces whose policies change. */
  readonly #namespaces = new Set<string | undefined>();
  /** By name, in lower case. */
  readonly #kinds = new Map<string, Set<string>>();
  #changesAdmission = false;
  #changesRights = false;
  #changesStorage = false;
  #mayAddKinds = false;
  #mayRedefineKinds = false;

  /** Many charts upgrade their CRDs with a Job, which needs a ClusterRoleBinding for that. */
  addHook(hook: Manifest): void {
    this.add(hook);
    this.#mayRedefineKinds ||= hook.kind === 'ClusterRoleBinding';
  }

  add(object: Manifest): void {
    const { apiVersion, kind, metadata } = object;
    if (groupKindOf(object) === CRD) {
      const names = [valueAt(object, 'spec', 'names', 'kind'), valueAt(object, 'spec', 'group')];
      this.#defined.add(names.join('.'));
    }
    if (NAMESPACE_POLICIES.includes(groupKindOf(object))) {
      this.#namespaces.add(kind === 'Namespace' ? metadata.name : metadata.namespace);
    }
    this.#changesAdmission ||= apiVersion.startsWith('admissionregistration.k8s.io/');
    this.#changesRights ||= RBAC_KINDS.includes(kind);
    this.#changesStorage ||= kind === 'StorageClass';
    this.#mayAddKinds ||= mayAddKinds(object);
    const kinds = this.#kinds.get(metadata.name) ?? new Set();
    this.#kinds.set(metadata.name, kinds.add(kind.toLowerCase()));
  }

  /** Whether the member may answer otherwise once these objects have been written. */
  mayResolve(error: unknown, object: Manifest): boolean {
    const isRedefined =
      this.#defined.has(groupKindOf(object)) || (this.#mayRedefineKinds && isCustomKind(object));
    if (error instanceof RetryLater) {
      if (error.reason === 'KindNotServed') {
        return isRedefined || (this.#mayAddKinds && groupOf(object).includes('.'));
      }
      return error.reason === 'MemberError' && (isRedefined || this.#isNamedIn(error, object));
    }
    if (!(error instanceof Refused)) return false;
    if (isRedefined) return true;
    if (error.isInvalid) return false;
    return (
      this.#changesAdmission ||
      this.#namespaces.has(object.metadata.namespace) ||
      (this.#changesRights &&
        (RBAC_KINDS.includes(object.kind) || LACKS_RIGHTS.test(error.message))) ||
      // A claim may grow only if its class allows that, and the answer does not name the class.
      (this.#changesStorage && object.kind === 'PersistentVolumeClaim') ||
      this.#isNamedIn(error, object)
    );
  }

  /** As in `serviceaccount "robot" not found`. A name alone proves little, since many objects share one. */
  #isNamedIn({ message }: Error, { kind: ownKind, metadata }: Manifest): boolean {
    const letters = message.toLowerCase().replaceAll(' ', '');
    // Every message has the kind, the namespace and the name of the refused object itself.
    const isItself = (kind: string, word: string): boolean =>
      kind === ownKind.toLowerCase() && [metadata.namespace, metadata.name].includes(word);
    return (message.match(/[\w.:-]*\w/g) ?? []).some((word) =>
      [...(this.#kinds.get(word) ?? [])].some(
        (kind) => letters.includes(kind) && !isItself(kind, word),
      ),
    );
  }
}
