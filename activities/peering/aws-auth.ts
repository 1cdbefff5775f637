// The list with which EKS maps IAM users to Kubernetes users. Others edit it too.
import { isMap, isSeq, parseDocument } from 'yaml';
import { Stalled } from '../../src/common/failures.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { keyText } from '../../src/kube/objects.ts';

export interface MappedUser {
  userarn: string;
  username: string;
  groups: string[];
}

const AWS_AUTH = { namespace: 'kube-system', name: 'aws-auth' };

/** Gives the IAM user of this name this entry, or none. All else stays, comments too. */
export const setMapping = (
  provider: KubeClient,
  userName: string,
  entry?: MappedUser,
): Promise<void> =>
  retryOnConflict(async () => {
    const stored = await provider.get(configMaps, AWS_AUTH);
    const document = parseDocument(stored?.data?.mapUsers ?? '');
    const users = document.contents ?? document.createNode([]);
    if (document.errors.length > 0 || !isSeq(users)) {
      throw new Stalled(
        'InvalidAwsAuth',
        `mapUsers in ConfigMap ${keyText(AWS_AUTH)} is not a YAML list; mend it, then run "slipway retry"`,
      );
    }
    const arnOf = (item: unknown): string => (isMap(item) ? String(item.get('userarn')) : '');
    const others = users.items.filter((item) => !arnOf(item).endsWith(`:user/${userName}`));
    const isMapped = users.items.some((item) => arnOf(item) === entry?.userarn);
    if (entry ? isMapped : others.length === users.items.length) return;

    const items = entry ? [...others, document.createNode(entry)] : others;
    const mapUsers = Object.assign(document, {
      contents: Object.assign(users, { items, flow: false }),
    }).toString();
    const data = { ...stored?.data, mapUsers };
    await (stored
      ? provider.replace(configMaps, { ...stored, data })
      : provider.create(configMaps, { metadata: AWS_AUTH, data }));
  });
