import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { ObjectStore } from '../lambda/runtime/objects.ts';

/** Stands in for the archive bucket. */
export function folderObjects(folder: string): ObjectStore {
  return {
    async put(key, body) {
      const path = join(folder, key);
      await mkdir(dirname(path), { recursive: true });
      // As in S3, a reader sees all of an object or none.
      const partial = join(folder, `.${crypto.randomUUID()}`);
      await writeFile(partial, body);
      await rename(partial, path);
    },
  };
}

export function memoryObjects(objects: Map<string, string>): ObjectStore {
  return {
    put: async (key, body) => void objects.set(key, body),
  };
}
