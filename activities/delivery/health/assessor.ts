// The part of an object's health that the object alone does not show.
import { LRUCache } from 'lru-cache';
import type { Deliverable } from '../../../src/delivery/content/content.ts';
import { classOfUnusedClaim } from '../../../src/delivery/health/claims.ts';
import {
  checkByRule,
  customRuleFor,
  type CustomRule,
} from '../../../src/delivery/health/custom-checks.ts';
import { versionsWithConditions } from '../../../src/delivery/health/custom-resources.ts';
import {
  AWAITING_CONTROLLER,
  HEALTHY,
  lacksAnswer,
  type HealthCheck,
} from '../../../src/delivery/health/health.ts';
import type { JobOutcome } from '../../../src/delivery/health/jobs.ts';
import { STILL_DELIVERING } from '../../../src/delivery/sync/sync-result.ts';
import { crds, storageClasses } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import { groupOf, type ObjectType } from '../../../src/kube/refs.ts';
import { RetryLater } from '../objects/errors.ts';

/** A delivered object, with the health that it shows by itself. */
interface Synced {
  object: Manifest;
  live?: KubeObject;
  check: HealthCheck;
  jobOutcome?: JobOutcome;
}

const UNANSWERED: HealthCheck = {
  health: 'Progressing',
  reason: AWAITING_CONTROLLER,
  why: 'has no answer from its controller yet; if it reports no conditions, say in spec.healthChecks when it is healthy',
};

/**
 * By server and CRD: the versions that promise conditions. A CRD can be a megabyte long, and a kind that
 * never gets a status would have it read in every sync.
 */
const promisingVersions = new LRUCache<string, string[]>({ max: 10_000, ttl: 60_000 });

/** Assesses one owner's objects in one member, in one sync. */
export class Assessor {
  readonly #member: KubeClient;
  readonly #signal: AbortSignal;
  readonly #owner: Deliverable;
  readonly #objects: readonly Synced[];
  readonly #bindsLate = new Map<string, boolean>();

  constructor(
    { member, signal }: { member: KubeClient; signal: AbortSignal },
    owner: Deliverable,
    objects: readonly Synced[],
  ) {
    this.#member = member;
    this.#signal = signal;
    this.#owner = owner;
    this.#objects = objects;
  }

  async assess({ object, live, check, jobOutcome }: Synced): Promise<HealthCheck> {
    // The end of a Job is on record, and must read the same after the Job has been cleaned away.
    if (!live || jobOutcome) return check;
    const rule = customRuleFor(this.#owner, object);
    if (rule) {
      return this.#checkByRule(rule, { ...live, apiVersion: object.apiVersion, kind: object.kind });
    }
    if (lacksAnswer(object, live) && (await this.#checkPromisesConditions(object))) {
      return UNANSWERED;
    }
    const storageClass = classOfUnusedClaim(object, live);
    return storageClass && (await this.#checkBindsLate(storageClass)) ? HEALTHY : check;
  }

  /** Slow checks must not keep a first try beyond its time. They are no fault of the member, which others share. */
  async #checkByRule(rule: CustomRule, live: Manifest): Promise<HealthCheck> {
    try {
      return await checkByRule(rule, live, this.#signal);
    } catch (error) {
      if (!this.#signal.aborted) throw error;
      throw new RetryLater(
        STILL_DELIVERING.reason,
        'Slipway is still evaluating spec.healthChecks',
      );
    }
  }

  /** A kind that no CRD defines, or whose CRD Slipway may not read, promises nothing. */
  async #checkPromisesConditions(type: ObjectType): Promise<boolean> {
    const resource = await this.#member.discover(type);
    if (!resource) return false;
    const name = `${resource.plural}.${groupOf(type)}`;
    // This very delivery may have changed the CRD.
    const delivered = this.#objects.find(
      ({ object }) => object.kind === crds.kind && object.metadata.name === name,
    );
    if (delivered) return versionsWithConditions(delivered.object).includes(type.apiVersion);

    const key = `${this.#member.endpoint.server} ${name}`;
    let versions = promisingVersions.get(key);
    if (!versions) {
      const crd = await this.#member.get(crds, { name }).catch(ignoring(403));
      versions = crd ? versionsWithConditions(crd) : [];
      promisingVersions.set(key, versions);
    }
    return versions.includes(type.apiVersion);
  }

  async #checkBindsLate(name: string): Promise<boolean> {
    if (!this.#bindsLate.has(name)) {
      const found = await this.#member.get(storageClasses, { name }).catch(ignoring(403));
      this.#bindsLate.set(name, found?.volumeBindingMode === 'WaitForFirstConsumer');
    }
    return this.#bindsLate.get(name) === true;
  }
}
