import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { basename, relative, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { HOME, isOwn } from './home.ts';

function portableName(file: string, toolsFolder: string): string {
  const installed = file.lastIndexOf(`${sep}node_modules${sep}`);
  if (installed >= 0) return file.slice(installed + 1);
  if (isOwn(file)) return `oncegate/${relative(HOME, file)}`;
  // A dependency's own map may name a place on its author's machine.
  return existsSync(file) ? relative(toolsFolder, file) : basename(file);
}

/**
 * esbuild names each source by the way to it from the output folder. That differs between machines, and so would the
 * asset's hash. This names a dependency's file by its package, and a project's by the way to it from `toolsFolder`.
 */
export async function makePortable(mapFile: string, toolsFolder: string): Promise<void> {
  const map: { sources: string[] } = JSON.parse(await readFile(mapFile, 'utf8'));
  const sources = map.sources.map((source) => {
    const url = new URL(source, pathToFileURL(mapFile));
    return url.protocol === 'file:' ? portableName(fileURLToPath(url), toolsFolder).replaceAll(sep, '/') : source;
  });
  await writeFile(mapFile, JSON.stringify({ ...map, sources }));
}
