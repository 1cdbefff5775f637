import { paginateDescribeSnapshots, paginateDescribeVolumes } from '@aws-sdk/client-ec2';
import { tagKeys } from '../../../src/aws/tag-keys.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { collectPages, toFilters } from './calls.ts';
import type { AwsSession } from './session.ts';
import { cloudControllerTag, tagOf, type Tagged } from './tags.ts';

/** What the storage driver made, by either of the tags that it can be told to add. */
export async function listKeptVolumes(aws: AwsSession): Promise<string[]> {
  const { ec2: client, cluster } = aws;
  const tags = { ...cloudControllerTag(aws), [tagKeys.cluster]: keyText(cluster.metadata) };
  const kept = new Set<string>();
  for (const [key, value] of Object.entries(tags)) {
    const Filters = toFilters({ [`tag:${key}`]: value });
    const volumes = await collectPages(
      paginateDescribeVolumes({ client }, { Filters }),
      (page) => page.Volumes,
    );
    for (const volume of volumes.filter(({ State }) => !State?.startsWith('delet'))) {
      kept.add(
        `${volume.VolumeId} (${volume.Size} GiB in ${volume.AvailabilityZone}${claimOf(volume)})`,
      );
    }
    const snapshots = await collectPages(
      paginateDescribeSnapshots({ client }, { Filters, OwnerIds: ['self'] }),
      (page) => page.Snapshots,
    );
    for (const { SnapshotId, VolumeId } of snapshots) {
      kept.add(`${SnapshotId} (a snapshot of ${VolumeId} in ${aws.settings.region})`);
    }
  }
  return [...kept];
}

function claimOf(volume: Tagged): string {
  const [namespace, name] = ['namespace', 'name'].map((part) =>
    tagOf(volume, `kubernetes.io/created-for/pvc/${part}`),
  );
  return namespace && name ? `, for claim ${namespace}/${name}` : '';
}
