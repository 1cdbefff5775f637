import { X509Certificate } from 'node:crypto';
import pLimit from 'p-limit';
import { repositories } from '../../api/repository.ts';
import { formatList } from '../../common/text.ts';
import { Access } from '../../delivery/sources/fetch/access/access.ts';
import { parseURL } from '../../delivery/sources/fetch/access/urls.ts';
import { ADMINISTRATOR } from '../../delivery/sync/rights.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { runCheck, type CheckResult } from './check.ts';

/** A Repository names only a prefix, so there is nothing that could be asked of its server. */
export async function checkRepositories(hub: ObjectReader): Promise<CheckResult[]> {
  return pLimit(8).map(await hub.list(repositories), (repository) =>
    runCheck(`Repository ${repository.metadata.name}`, async () => {
      const { url, caBundle, allowedNamespaces = [] } = repository.spec;
      const access = new Access(hub, ADMINISTRATOR, [repository]);
      const { authorization } = await access.grantFor(parseURL(url, 'spec.url'));
      if (caBundle && !isCertificate(caBundle)) {
        throw new Error(
          'spec.caBundle holds no readable certificate; put the whole PEM text there',
        );
      }
      const users = formatList(allowedNamespaces) || 'administrative namespaces only';
      return `${authorization ? 'has' : 'has no'} credentials, and is open to ${users}`;
    }),
  );
}

function isCertificate(pem: string): boolean {
  try {
    return Boolean(new X509Certificate(pem));
  } catch {
    return false;
  }
}
