import { mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header, Pax } from 'tar';

/** By path: a file's content, or `{ link: target }` for a symbolic link. */
export type Files = Record<string, string | Buffer | { link: string; type?: string }>;

/** Writes the files under `folder`. A file whose content is null is removed. */
export async function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    await rm(path, { force: true, recursive: true });
    if (content === null) continue;
    await (typeof content.link === 'string'
      ? symlink(content.link, path)
      : writeFile(path, content));
  }
}

/** A tar.gz with exactly these paths, also ones that `tar` would refuse. `type` gives another kind of entry. */
export function tarGz(files: Files): Buffer {
  const blocks = Object.entries(files).flatMap(([path, content]) => {
    const isFile = typeof content === 'string' || Buffer.isBuffer(content);
    const body = Buffer.from(isFile ? content : '');
    const type = isFile ? 'File' : (content.type ?? 'SymbolicLink');
    const linkpath = isFile ? undefined : content.link;
    const header = new Header({ path, type, linkpath, size: body.length, mode: 0o644 });
    const longNames = header.encode() ? [new Pax({ path, linkpath }).encode()] : [];
    return [...longNames, header.block, body, Buffer.alloc(-body.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}
