import { existsSync } from 'node:fs';
import { copyFile, readFile, realpath } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { build, type Metafile, type Plugin, type ResolveResult } from 'esbuild';
import { COLD_START_PLUGINS } from './cold-start.ts';
import { ignoreLazyImports, strayImporters } from './lazy-imports.ts';
import { makePortable } from './source-map.ts';

/** What bundled CommonJS expects to find, and an ES module lacks. */
const COMMONJS_SCOPE =
  "const require=process.getBuiltinModule('node:module').createRequire(import.meta.url)," +
  '__filename=import.meta.filename,__dirname=import.meta.dirname;';

const generated = (sources: Record<string, string>, resolveDir: string): Plugin => ({
  name: 'generated-entries',
  setup(esbuild) {
    esbuild.onResolve({ filter: /^entry:/ }, ({ path }) => ({ path: path.slice('entry:'.length), namespace: 'entry' }));
    esbuild.onLoad({ filter: /./, namespace: 'entry' }, ({ path }) => ({ contents: sources[path], resolveDir }));
  },
});

/** Defining a tool is a call, which esbuild would keep. This lets it drop the modules of the other tools. */
const onlyWhatIsUsed = (toolsModule: string): Plugin => ({
  name: 'only-what-is-used',
  async setup(esbuild) {
    const file = await realpath(toolsModule);
    // `import './setup.ts'` is there for its side effects alone.
    const bare = [...(await readFile(file, 'utf8')).matchAll(/\bimport\s*['"](.+?)['"]/g)].map(([, path]) => path);
    esbuild.onResolve({ filter: /./ }, async ({ path, importer, ...how }) => {
      if (importer !== file || how.pluginData || how.kind !== 'import-statement' || bare.includes(path)) return;
      const resolved = await esbuild.resolve(path, { ...how, importer, pluginData: true });
      return { ...resolved, sideEffects: false };
    });
  },
});

/**
 * The SDK's ES modules can be shaken, unlike the CommonJS that Node would load. Other packages resolve as in Node: given
 * its `module` build, a `require` of node-fetch 2 would get an object in place of a function.
 */
const sdkModules: Plugin = {
  name: 'sdk-modules',
  setup(esbuild) {
    const answers = new Map<string, Promise<ResolveResult>>();
    esbuild.onResolve({ filter: /^@(aws-sdk|smithy)\/[^/]+$/ }, async ({ path, resolveDir }) => {
      const key = `${path} ${resolveDir}`;
      const answer =
        answers.get(key) ?? esbuild.resolve(`${path}/dist-es/index.js`, { kind: 'import-statement', resolveDir });
      answers.set(key, answer);
      // A package with an `exports` map hides that file, and offers it through the `module` condition.
      return (await answer).errors.length > 0 ? undefined : answer;
    });
  },
};

/** WebAssembly packages, such as libpg-query, read a .wasm file from their own folder, which is now the bundle's. */
async function copyWasm(bundle: string, { inputs }: Metafile['outputs'][string], root: string): Promise<void> {
  const mentions = (await readFile(bundle, 'utf8')).matchAll(/["'`/]([\w.-]{1,100}\.wasm)["'`]/g);
  const folders = new Set(Object.keys(inputs).map((input) => dirname(resolve(root, input))));
  for (const name of new Set([...mentions].map(([, name = '']) => name))) {
    const source = [...folders].map((folder) => join(folder, name)).find(existsSync);
    if (source) await copyFile(source, join(dirname(bundle), name));
  }
}

interface CompileOptions {
  toolsModule?: string;
  /** The bundle will run nowhere else, so it leaves out what only a developer's machine needs, and gets a source map. */
  forLambda?: boolean;
}

async function buildAll(
  sources: Record<string, string>,
  root: string,
  { toolsModule, forLambda }: CompileOptions,
  strays: string[] = [],
): Promise<Metafile> {
  const { metafile } = await build({
    entryPoints: Object.keys(sources).map((name) => ({ in: `entry:${name}`, out: `${name}/index` })),
    absWorkingDir: root,
    outdir: root,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    minify: true,
    platform: 'node',
    format: 'esm',
    // Lambda runs Node 24, but the catalog is loaded by whichever Node runs the CDK.
    target: 'node20',
    banner: { js: COMMONJS_SCOPE },
    // Licence comments stay in place: gathered at the end, they would come with file paths.
    legalComments: 'inline',
    // Node reads the map only if told to. It holds no source text, which would include the other tools' code.
    sourcemap: forLambda && 'linked',
    sourcesContent: false,
    metafile: true,
    logLevel: 'silent',
    plugins: [
      generated(sources, root),
      ignoreLazyImports(strays, root),
      ...(toolsModule ? [onlyWhatIsUsed(toolsModule)] : []),
      ...(forLambda ? COLD_START_PLUGINS : []),
      sdkModules,
    ],
  });
  return metafile;
}

/** Bundles each source to `outDir/NAME/index.mjs`. No path gets into the output, so it is the same on any machine. */
export async function compile(
  sources: Record<string, string>,
  outDir: string,
  options: CompileOptions = {},
): Promise<void> {
  const root = await realpath(outDir);
  const metafile = await buildAll(sources, root, options);
  const { toolsModule } = options;

  const straysOf = strayImporters(metafile);
  const again = new Map<string, Record<string, string>>();
  for (const [name, source] of toolsModule ? Object.entries(sources) : []) {
    const output = metafile.outputs[`${name}/index.mjs`];
    const strays = output ? straysOf(output).join('\n') : '';
    if (strays) again.set(strays, { ...again.get(strays), [name]: source });
  }
  for (const [strays, group] of again) {
    Object.assign(metafile.outputs, (await buildAll(group, root, options, strays.split('\n'))).outputs);
  }

  const toolsFolder = toolsModule ? dirname(await realpath(toolsModule)) : root;
  for (const [name, output] of Object.entries(metafile.outputs)) {
    const file = resolve(root, name);
    await (file.endsWith('.map') ? makePortable(file, toolsFolder) : copyWasm(file, output, root));
  }
}
