import { messageOf } from '../../common/failures.ts';

export const INSTALL = 'run "helm upgrade", or without Helm "slipway install"';

export interface CheckResult {
  subject: string;
  isWell: boolean;
  message: string;
}

/** `check` says what it found, or throws what is wrong and how to mend it. */
export const runCheck = (subject: string, check: () => Promise<string>): Promise<CheckResult> =>
  check().then(
    (message) => ({ subject, isWell: true, message }),
    (error: unknown) => ({ subject, isWell: false, message: messageOf(error) }),
  );
