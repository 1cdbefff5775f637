import { memberProxy } from '../../../workflows/runtime/activity-proxies.ts';

export const callingMember = () => memberProxy('Converge').converge();
