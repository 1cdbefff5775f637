// The provider's side of a ResourceSlice.
import { annotationOf, liqoAnnotations, MAX_SLICE_NAME_LENGTH } from '../../src/api/liqo-names.ts';
import {
  resourceSlices,
  type ResourceSlice,
  type SliceStatus,
  type Tenant,
} from '../../src/api/liqo.ts';
import { MAX_SLICES } from '../../src/api/peering.ts';
import { timestamp, type Report } from '../../src/api/status.ts';
import { throwSuperseded } from '../../src/common/failures.ts';
import { formatList, truncate } from '../../src/common/text.ts';
import { storageClasses } from '../../src/kube/builtin.ts';
import { dated, type Issuance } from '../../src/peering/credentials/credential-report.ts';
import { judgeRequest } from '../../src/peering/credentials/csr.ts';
import { loginOf, workloadNamespaceOf, type Holder } from '../../src/peering/credentials/logins.ts';
import { bytesOf } from '../../src/peering/credentials/proof.ts';
import { atLeast, describeResources, exceeds, quotaFor } from '../../src/peering/grants/grants.ts';
import {
  classOf,
  decideOn,
  entryOf,
  offerOf,
  readLedger,
  type Grant,
} from '../../src/peering/grants/ledger.ts';
import {
  answerIn,
  reportOnVerdicts,
  verdictOn,
  withoutVerdict,
  withVerdict,
} from '../../src/peering/grants/slice-status.ts';
import { tenantOver } from '../../src/peering/lifecycles/replicated.ts';
import {
  holderOf,
  isCordoned,
  sliceLifecycle,
} from '../../src/peering/lifecycles/resource-slice.ts';
import { conditionOf, shakesHands } from '../../src/peering/lifecycles/tenant.ts';
import { isTenantNamespace, slicesIssuedTo, tenantOf } from '../../src/peering/peers/lookups.ts';
import { isTrusted } from '../../src/peering/peers/site.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { issue, withdraw } from './credentials.ts';
import {
  amendLedger,
  enforce,
  lowerGrant,
  resourcesInUse,
  revokeGrant,
  suspendGrant,
} from './grants.ts';
import { enter, type Step } from './step.ts';

interface SliceStep extends Step<ResourceSlice> {
  holder: Required<Holder>;
}

const NO_GRANT = {
  resources: undefined,
  namespace: undefined,
  storageClasses: undefined,
  ingressClasses: undefined,
  loadBalancerClasses: undefined,
  nodeLabels: undefined,
  nodeSelector: undefined,
};

export function sliceActivities(dependencies: MemberDependencies) {
  async function enterSlice(precondition: Precondition): Promise<SliceStep> {
    const step = await enter(dependencies, sliceLifecycle, precondition);
    return { ...step, holder: holderOf(step.object) };
  }

  return {
    async authenticateSlice(
      precondition: Precondition,
    ): Promise<
      { issuance: Issuance; refusal?: undefined } | { issuance?: undefined; refusal: string }
    > {
      const step = await enterSlice(precondition);
      const { object: copy, holder, setStatus } = step;
      const tenant = await activeTenantOver(step);
      const notice = await forgeryIn(step, precondition);
      if (notice) {
        await setStatus((slice) => ({
          ...slice.status,
          ...NO_GRANT,
          notice,
          conditions: withoutVerdict(slice, 'Resources'),
        }));
      }
      const fault = await faultOf(step, tenant);
      if (fault) {
        await setStatus((slice) => ({
          ...slice.status,
          authParams: undefined,
          renewsAt: undefined,
          conditions: withVerdict(slice, 'Authentication', 'Denied', fault),
        }));
        return { refusal: 'its authentication is denied' };
      }
      const order = {
        holder,
        namespace: precondition.namespace,
        csr: copy.spec?.csr ?? '',
        fingerprint: pinnedKeyOf(tenant),
        proxyURL: tenant.spec?.proxyURL,
      };
      const { authParams, issuance } = await issue(step, order);
      await setStatus((slice) => ({
        ...slice.status,
        authParams,
        renewsAt: dated(issuance.renewsAt),
        // Denied would make the consumer delete its Identity.
        conditions: authParams
          ? withVerdict(slice, 'Authentication', 'Accepted')
          : withoutVerdict(slice, 'Authentication'),
      }));
      return { issuance };
    },

    async grantSlice(precondition: Precondition): Promise<Report> {
      const step = await enterSlice(precondition);
      const { member, site, object: copy, holder } = step;
      const tenant = await activeTenantOver(step);
      await showTenantCordon(step, tenant);
      const sliceClass = classOf(site, copy);
      if (!sliceClass) return leaveToOthers(step);

      const cordoned = isCordoned(copy, tenant);
      const inUse = await resourcesInUse(member, holder);
      const {
        grant: reserved,
        resources,
        remark,
      } = await amendLedger(
        step,
        holder,
        (held, ledger): { grant?: Grant; resources?: Grant['resources']; remark?: string } => {
          if (cordoned) {
            return {
              grant: held,
              resources: held?.suspended ? undefined : held?.resources,
              remark: 'it is cordoned, so it gets no new pods or resources',
            };
          }
          const decision = decideOn(site, copy, holder, ledger, inUse);
          if ('reason' in decision) return { grant: held, remark: decision.message };
          const { shortfalls } = decision;
          return {
            grant: { resources: atLeast(decision.resources, held?.resources ?? {}) },
            resources: decision.resources,
            remark:
              shortfalls.length > 0
                ? `the offer or the class allows only ${formatList(shortfalls)}`
                : undefined,
          };
        },
      );
      if (!reserved || !resources) return deny(step, remark);

      const {
        ingressClasses,
        loadBalancerClasses,
        nodeLabels,
        enforceLimits = false,
      } = site.settings;
      const { nodeSelector } = sliceClass;
      const hard = quotaFor(resources, {
        present: Object.keys(offerOf(site)),
        isCordoned: cordoned,
        enforceLimits,
        hasIngress: Boolean(ingressClasses?.length),
        hasLoadBalancers: Boolean(loadBalancerClasses?.length),
      });
      await enforce(member, holder, hard, nodeSelector);
      const grant = exceeds(reserved.resources, resources)
        ? await lowerGrant(step, holder, { resources })
        : reserved;
      const offered = {
        storageClasses: await storageFor(step, grant),
        ingressClasses,
        loadBalancerClasses,
        nodeLabels,
        nodeSelector,
      };
      return reportOn(
        await step.setStatus((slice) => ({
          ...slice.status,
          ...offered,
          resources: grant.resources,
          namespace: workloadNamespaceOf(holder),
          conditions: withVerdict(slice, 'Resources', 'Accepted', remark),
        })),
      );
    },

    denySlice: async (precondition: Precondition, why: string): Promise<Report> =>
      deny(await enterSlice(precondition), why),

    /** A copy that can no longer be answered must not keep what it was given before. */
    async suspendSlice(precondition: Precondition, why: string): Promise<void> {
      const step = await enterSlice(precondition);
      const { member, site, holder } = step;
      if (!(await isInItsOriginsNamespace(step))) return;
      if ((await readLedger(member, site)).grants.has(entryOf(holder))) await deny(step, why);
    },

    async revokeSlice(precondition: Precondition): Promise<void> {
      const step = await enterSlice(precondition);
      if (!(await isInItsOriginsNamespace(step))) return;
      await revokeGrant(step, step.holder);
      await withdraw(step, step.holder, precondition.namespace);
    },
  };
}

/** A copy can claim any origin, and must not get another consumer's grant taken away. */
const isInItsOriginsNamespace = ({ member, object, holder }: SliceStep): Promise<boolean> =>
  isTenantNamespace(member, object.metadata.namespace, holder.consumer);

const reportOn = (slice: ResourceSlice): Report =>
  reportOnVerdicts({ ...slice, status: answerIn(slice) }) ?? throwSuperseded();

const pinnedKeyOf = (tenant: Tenant): string | undefined =>
  shakesHands(tenant) ? tenant.status?.keyFingerprint : undefined;

async function activeTenantOver({ object, site, member }: SliceStep): Promise<Tenant> {
  const { tenant } = await tenantOver(object, site, member);
  return tenant && conditionOf(tenant) !== 'Drained' ? tenant : throwSuperseded();
}

async function faultOf(
  { member, site, object: copy, holder }: SliceStep,
  tenant: Tenant,
): Promise<string | undefined> {
  const { consumer, slice } = holder;
  if (slice.length > MAX_SLICE_NAME_LENGTH) {
    return `its name is longer than ${MAX_SLICE_NAME_LENGTH} characters; shorten it`;
  }
  if (shakesHands(tenant) && !pinnedKeyOf(tenant)) {
    return 'its Tenant has no accepted key; finish the handshake';
  }
  const login = loginOf(holder);
  const verdict = await judgeRequest(bytesOf(copy.spec?.csr), login, pinnedKeyOf(tenant));
  if (verdict.fault !== undefined) return `spec.csr ${verdict.fault}; take it out to have one made`;
  if (!isTrusted(site, verdict.fingerprint)) {
    return `its key ${verdict.fingerprint} is not among the provider's trustedKeys`;
  }
  const [namesake, issued] = await Promise.all([
    tenantOf(member, login.user),
    slicesIssuedTo(member, consumer, copy.metadata.namespace),
  ]);
  if (namesake?.status?.tenantNamespace) {
    return `its user ${login.user} is another tenant's ID; give it another name`;
  }
  return issued.length >= MAX_SLICES && !issued.includes(slice)
    ? `${consumer} already has ${MAX_SLICES} slices here; delete one`
    : undefined;
}

/** While the inputs stay the same, Slipway never writes a status that is ahead of the ledger. */
async function forgeryIn(
  { member, site, object: copy, holder }: SliceStep,
  { inputsDigest: inputs }: Precondition,
): Promise<string | undefined> {
  const { resources, observedInputs } = copy.status ?? {};
  if (!resources || !classOf(site, copy)) return undefined;
  const held = (await readLedger(member, site)).grants.get(entryOf(holder));
  if (!exceeds(resources, held?.resources ?? {}) || (held && observedInputs !== inputs)) {
    return undefined;
  }
  return `At ${timestamp(new Date())} status.resources said ${truncate(describeResources(resources), 300)}, which the provider had not granted. Only its own records count; ask in spec.resources`;
}

async function deny(step: SliceStep, why: string | undefined): Promise<Report> {
  await suspendGrant(step, step.holder);
  return reportOn(
    await step.setStatus((slice) => ({
      ...slice.status,
      ...NO_GRANT,
      conditions: withVerdict(slice, 'Resources', 'Denied', why),
    })),
  );
}

/** What Slipway said under an earlier class is taken back. What another controller says stands. */
async function leaveToOthers(step: SliceStep): Promise<Report> {
  const { member, site, holder, setStatus } = step;
  const held = (await readLedger(member, site)).grants.get(entryOf(holder));
  const wasOurs = ({ status }: ResourceSlice): boolean =>
    held
      ? !held.suspended
      : status?.reason === 'ResourcesDenied' &&
        status.observedGeneration !== step.object.metadata.generation;
  const slice = await setStatus((copy) =>
    wasOurs(copy)
      ? { ...copy.status, ...NO_GRANT, conditions: withoutVerdict(copy, 'Resources') }
      : copy.status,
  );
  await suspendGrant(step, holder);
  if (verdictOn(slice, 'Resources')) return reportOn(slice);
  return {
    state: 'NotReady',
    reason: 'UnknownClass',
    message: `The provider has no class ${JSON.stringify(truncate(slice.spec?.class ?? '', 80))}, and no other controller has answered; use one of ${formatList([...new Set(['default', ...(site.settings.classes ?? []).map(({ name }) => name)])])}`,
  };
}

async function showTenantCordon(
  { member, object: copy }: SliceStep,
  tenant: Tenant,
): Promise<void> {
  const wanted = conditionOf(tenant) === 'Cordoned' ? 'true' : undefined;
  if (annotationOf(copy, liqoAnnotations.tenantCordon) === wanted) return;
  await member.patch(resourceSlices, copy.metadata, {
    metadata: { annotations: { [liqoAnnotations.tenantCordon]: wanted ?? null } },
  });
}

async function storageFor(
  { member, site }: SliceStep,
  { resources }: Grant,
): Promise<SliceStatus['storageClasses']> {
  if (site.settings.storageClasses || !resources.storage) return site.settings.storageClasses;
  return (await member.list(storageClasses)).map((storage) => ({
    storageClassName: storage.metadata.name,
    default:
      annotationOf(storage, 'storageclass.kubernetes.io/is-default-class') === 'true' || undefined,
  }));
}
