// The ConfigMap with which EKS maps IAM users to Kubernetes users. People and other tools edit it too.
import { isMap, isSeq, parseDocument, type Document } from 'yaml';
import { Stalled } from '../../../src/common/failures.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';

export interface MappedUser {
  userarn: string;
  username: string;
  groups: string[];
}

const AWS_AUTH = { namespace: 'kube-system', name: 'aws-auth' };

/** Sets the entry of one IAM user, or removes it. All other entries and comments are kept. */
export const setUserMapping = (
  provider: KubeClient,
  userName: string,
  entry?: MappedUser,
): Promise<void> =>
  retryOnConflict(async () => {
    const stored = await provider.get(configMaps, AWS_AUTH);
    const document: Document = parseDocument(stored?.data?.mapUsers ?? '');
    const users = document.contents ?? document.createNode([]);
    if (document.errors.length > 0 || !isSeq(users)) {
      throw new Stalled(
        'InvalidAwsAuth',
        `mapUsers in ConfigMap ${keyText(AWS_AUTH)} is not a YAML list; correct it, then run "slipway retry"`,
      );
    }
    const arnOf = (item: unknown): unknown => (isMap(item) ? item.get('userarn') : undefined);
    const others = users.items.filter((item) => !String(arnOf(item)).endsWith(`:user/${userName}`));
    const isUpToDate = entry
      ? users.items.some((item) => arnOf(item) === entry.userarn)
      : others.length === users.items.length;
    if (isUpToDate) return;

    const items = entry ? [...others, document.createNode(entry)] : others;
    document.contents = Object.assign(users, { items, flow: false });
    const mapUsers = document.toString();
    const data = { ...stored?.data, mapUsers };
    await (stored
      ? provider.replace(configMaps, { ...stored, data })
      : provider.create(configMaps, { metadata: AWS_AUTH, data }));
  });
