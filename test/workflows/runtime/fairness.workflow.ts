import { memberProxy } from '../../../workflows/runtime/activity-proxies.ts';

export const callingMember = (siblings) => memberProxy('Converge', 1, siblings).converge();
