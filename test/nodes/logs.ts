import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const LINES = 20;

/** The end of each node's console, which has cloud-init's and kubeadm's output, and of its kubelet's log. */
export function printNodeLogs(folder) {
  for (const file of globSync('*/{console,kubelet}.log', { cwd: folder }).sort()) {
    const lines = readFileSync(join(folder, file), 'utf8').trimEnd().split('\n');
    console.error(`\n--- The end of ${file}\n${lines.slice(-LINES).join('\n')}`);
  }
}
