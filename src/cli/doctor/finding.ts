import { messageOf } from '../../common/failures.ts';

export const INSTALL = 'run "helm upgrade", or without Helm "slipway install"';

export interface Finding {
  subject: string;
  isWell: boolean;
  message: string;
}

/** `check` says what it found, or throws what is wrong and how to mend it. */
export const examine = (subject: string, check: () => Promise<string>): Promise<Finding> =>
  check().then(
    (message) => ({ subject, isWell: true, message }),
    (error: unknown) => ({ subject, isWell: false, message: messageOf(error) }),
  );
