// Workflow code whose runs Slipway's own cannot replay.
import { sleep } from '@temporalio/workflow';

export const distribution = () => sleep('1h');
