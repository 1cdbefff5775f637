// Tells a failure that needs a person from an outage.
import { STATUS_CODES } from 'node:http';
import { messageOf, Stalled } from '../../../../common/failures.ts';
import { asRecord } from '../../../../common/json.ts';
import { truncate } from '../../../../common/text.ts';
import { shownURL } from '../quoting.ts';
import type { Grant } from './access.ts';

const CERTIFICATE_CODES = /CERT|SELF_SIGNED|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^PATH_LENGTH/;
/** OpenSSL's verdicts on a server that answers in plain HTTP. */
const NOT_TLS_CODES = /^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/;

export class NotTLS extends Stalled {}

export function connectionError(error: unknown, url: URL, { repository }: Grant): Error {
  const code = String(asRecord(error).code);
  if (CERTIFICATE_CODES.test(code)) {
    const holder = repository ? `Repository ${repository}` : 'a Repository for this URL';
    return new Stalled(
      'CertificateNotTrusted',
      `the certificate of ${shownURL(url)} is not trusted (${code}); correct the URL or the certificate, or put its authority in spec.caBundle of ${holder}`,
    );
  }
  if (NOT_TLS_CODES.test(code)) {
    return new NotTLS(
      'InsecureURL',
      `${shownURL(url)} does not answer with TLS; correct the URL. Plain HTTP needs a Repository with spec.insecureAllowHTTP, except on loopback`,
    );
  }
  if (code === 'ENOTFOUND' && asRecord(error).hostname === url.hostname) {
    return new Stalled(
      'SourceNotFound',
      `the host of ${shownURL(url)} does not exist; correct the URL`,
    );
  }
  // When a name has several addresses, the error of all attempts has a code and no message.
  const cause = truncate(messageOf(error) || code, 200);
  return new Error(`could not fetch ${shownURL(url)}: ${cause}`, { cause: error });
}

/** The server's own words are left out, because a server may repeat the credentials that it was sent. */
export function statusError(status: number, url: URL, { repository, authorization }: Grant): Error {
  const answered = `${shownURL(url)} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  if (status === 401 || status === 403) {
    const holder = repository ? `Repository ${repository}` : 'a Repository for it';
    const remedy = authorization
      ? `correct the credentials in the Secret of ${holder}`
      : `give credentials in spec.secretRef of ${holder}`;
    return new Stalled('AuthenticationFailed', `${answered}; check the URL, or ${remedy}`);
  }
  if (status >= 500 || [407, 408, 425, 429].includes(status)) return new Error(answered);
  // Many servers hide what the credentials may not read.
  const hint = authorization
    ? `, or check that the credentials of Repository ${repository} may read it`
    : '';
  return new Stalled('SourceNotFound', `${answered}; correct the URL${hint}`);
}
