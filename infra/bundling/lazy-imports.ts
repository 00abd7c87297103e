import { resolve } from 'node:path';
import type { ImportKind, Metafile, Plugin } from 'esbuild';

// esbuild wraps whatever an `import()` or a `require` reaches, and can then shake none of it. It decides that before it
// drops the other tools' files, so one tool's `import()` of an SDK client would slow every function.

const isLazy = (kind: ImportKind) => kind === 'dynamic-import' || kind === 'require-call';

function reachedFrom({ inputs }: Metafile, files: string[]): Set<string> {
  const reached = new Set(files);
  for (const file of reached) for (const { path } of inputs[file]?.imports ?? []) reached.add(path);
  return reached;
}

/** For an output, the files that it does not hold, whose lazy imports had some of its own modules wrapped. */
export function strayImporters(metafile: Metafile): (output: Metafile['outputs'][string]) => string[] {
  const isModule = (file: string) => metafile.inputs[file]?.format === 'esm';
  const importers = Object.entries(metafile.inputs).flatMap(([file, { imports }]) => {
    const targets = imports.flatMap(({ kind, path }) => (isLazy(kind) && isModule(path) ? path : []));
    return targets.length > 0 ? { file, wrapped: [...reachedFrom(metafile, targets)].filter(isModule) } : [];
  });
  return ({ entryPoint = '', inputs }) => {
    const holds = (file: string) => (inputs[file]?.bytesInOutput ?? 0) > 0;
    const scanned = reachedFrom(metafile, [entryPoint]);
    return importers
      .filter(({ file, wrapped }) => scanned.has(file) && !holds(file) && wrapped.some(holds))
      .map(({ file }) => file);
  };
}

export function ignoreLazyImports(importers: string[], root: string): Plugin {
  const files = new Set(importers.map((file) => resolve(root, file)));
  return {
    name: 'ignore-lazy-imports',
    setup(esbuild) {
      if (files.size === 0) return;
      esbuild.onResolve({ filter: /./ }, ({ path, kind, importer }) =>
        isLazy(kind) && files.has(importer) ? { path, external: true } : undefined,
      );
    },
  };
}
