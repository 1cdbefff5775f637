import { hash } from 'node:crypto';
import { z } from 'zod';
import { RESTORE_FOLDER } from '../../clusters/kubeadm/restore-script.ts';
import type { Files } from './boot-data.ts';

const source = z.object({ url: z.string(), sha256: z.string() });

/** Whether the boot data names a snapshot. If it does, this downloads and checks it, as the machine would. */
export async function checkSnapshot(files: Files): Promise<boolean> {
  const text = files.get(`${RESTORE_FOLDER}/source.json`);
  if (!text) return false;
  const { url, sha256 } = source.parse(JSON.parse(text));
  const response = await fetch(url);
  if (hash('sha256', await response.bytes()) === sha256) return true;
  throw new Error(`the snapshot's URL gave something else, with HTTP ${response.status}`);
}
