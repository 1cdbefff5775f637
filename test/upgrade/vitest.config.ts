import { defineLongSuite, skipSuite } from '../vitest.shared.ts';
import { COMMIT, hasOldRelease } from './old-release.ts';

export default (await hasOldRelease())
  ? defineLongSuite('upgrade', { globalSetup: 'test/upgrade/global-setup.ts' })
  : skipSuite('The upgrade from 0.3.0', `the git history has no commit ${COMMIT}`);
