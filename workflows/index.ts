export { cluster } from './cluster.ts';
export { distribution } from './distribution.ts';
