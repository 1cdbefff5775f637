// The checks of a claim that need only the hub, and the inputs that tell when to repeat them.
import { cloudAccounts, type CloudAccount } from '../../api/cloud-account.ts';
import type { ClaimSpec, ClusterClaim } from '../../api/cluster-claim.ts';
import { clusters } from '../../api/cluster.ts';
import { registeredName } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { omit } from '../../common/json.ts';
import { minorOf } from '../../common/versions.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { accountsOpenTo, chooseAccount } from '../accounts/account-choice.ts';
import { readAccountInputs } from '../accounts/account-inputs.ts';
import { checkLabelsAllowed } from '../accounts/allowed-labels.ts';
import {
  decideAutoApproval,
  fetchDefaultSizes,
  type AutoApproval,
} from '../accounts/auto-approval.ts';
import { checkLimits, excessOf, limitFor, type SizeChange } from '../accounts/limits.ts';
import { checkAutoscaling, fetchAutoscalerSettings } from '../autoscaling/settings.ts';
import type { ClaimScope, PlannedSpec, Platforms } from '../platform.ts';
import { checkPoolBlocks } from '../pools/platform-blocks.ts';

export interface ClaimPlan {
  account: CloudAccount;
  /** The spec of the ProvisionedCluster that the claim would get. */
  spec: PlannedSpec;
  /** Whether the account's limits approve this spec without a person. */
  autoApproval: AutoApproval;
}

/** kubeadm has read the same configuration format, or its successor, since this minor. */
const OLDEST_MINOR = 22;

/** Throws `Stalled` if the claim cannot be built. Whatever this reads, `readPlanInputs` must cover. */
export async function planClaim(
  claim: ClusterClaim,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<ClaimPlan> {
  const { spec } = claim;
  const { namespace } = claim.metadata;
  const platform = platforms[spec.provider];
  await checkNameIsFree(claim, hub);
  const account = chooseAccount(claim, await hub.list(cloudAccounts), platform);
  checkVersion(spec);
  checkPoolBlocks(spec, platform);
  checkAutoscaling(spec, await fetchAutoscalerSettings(spec, hub));
  checkLabelsAllowed(account, { to: spec.clusterLabels });
  const scope = { namespace, spec, account, hub };
  checkLimits(await fetchSizeChange(scope));
  const fixed = await platform.planClaim(scope);
  const privateFields = Object.values(platforms).flatMap((each) => each.privateClaimFields ?? []);
  const copied = omit<unknown>(spec, ...privateFields) as ClaimSpec;
  const planned = { ...copied, accountName: account.metadata.name, ...fixed };
  const use = { account, namespace, platform };
  const defaults = await fetchDefaultSizes(use, hub);
  const autoApproval = decideAutoApproval({ ...use, defaults, spec: planned });
  return { account, spec: planned, autoApproval };
}

/**
 * For a claim's `readInputs`: a digest of the named fields that `planClaim` and the provider's
 * preflight read on the hub. It accepts an invalid claim, and never throws `Stalled`.
 */
export async function readPlanInputs(
  claim: ClusterClaim,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<string> {
  const { spec } = claim;
  const { namespace } = claim.metadata;
  const { cluster, member } = await fetchNamesakes(claim, hub);
  const open = accountsOpenTo(claim, await hub.list(cloudAccounts));
  const named = open.filter(({ metadata }) => metadata.name === spec.accountName);
  const platform = platforms[spec.provider];
  const accounts = [];
  for (const account of named.length > 0 ? named : open) {
    const scope = { namespace, spec, account, hub };
    accounts.push({
      account: await readAccountInputs(account, hub),
      excess: excessOf(await fetchSizeChange(scope)),
      defaultSizes: await fetchDefaultSizes({ account, namespace, platform }, hub),
      platform: await platform.readClaimInputs(scope),
    });
  }
  const autoscaler = await fetchAutoscalerSettings(spec, hub);
  return digest({
    cluster: cluster?.metadata.uid,
    member: member?.metadata.uid,
    accounts,
    autoscaler,
  });
}

async function fetchSizeChange({ namespace, spec, account, hub }: ClaimScope): Promise<SizeChange> {
  const isLimited = limitFor(account, namespace) !== undefined;
  const neighbours = isLimited ? await hub.list(provisionedClusters, { namespace }) : [];
  return { account, namespace, name: spec.clusterName, to: spec, neighbours };
}

const fetchNamesakes = async (
  { metadata: { namespace }, spec: { clusterName: name } }: ClusterClaim,
  hub: ObjectReader,
) => ({
  cluster: await hub.get(provisionedClusters, { namespace, name }),
  member: await hub.get(clusters, { name: registeredName(name, namespace) }),
});

async function checkNameIsFree(claim: ClusterClaim, hub: ObjectReader): Promise<void> {
  const { cluster, member } = await fetchNamesakes(claim, hub);
  if (!cluster && !member) return;
  const holder = cluster ? `claim ${cluster.spec.claim.name}` : `Cluster ${member?.metadata.name}`;
  throw new Stalled(
    'NameTaken',
    `the name ${claim.spec.clusterName} is taken in namespace ${claim.metadata.namespace} by ${holder}; choose another spec.clusterName`,
  );
}

function checkVersion({ version }: ClaimSpec): void {
  if (minorOf(version) >= OLDEST_MINOR) return;
  throw new Stalled(
    'VersionNotSupported',
    `Kubernetes ${version} is too old to build; set spec.version to v1.${OLDEST_MINOR} or later`,
  );
}
