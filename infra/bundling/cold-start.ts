import { dirname } from 'node:path';
import type { Plugin } from 'esbuild';
import { isOwn } from './home.ts';

// These choose what the AWS SDK, Powertools and Oncegate get for their own imports, and never edit a file's source.
// If files move they do nothing, and test/infra/cold-start.test.ts fails.

const SDK_MODULE = /[\\/]@(aws-sdk|smithy)[\\/][^\\/]+[\\/]dist-es[\\/]/;
const POWERTOOLS_MODULE = /[\\/]@aws-lambda-powertools[\\/][^\\/]+[\\/]lib[\\/]esm[\\/]/;

/**
 * Lambda puts its role's credentials in the environment. The rest of a client's default chain (profiles, SSO, instance
 * metadata and the clients that they need) is a quarter of a tool's bundle, and would be parsed at every cold start.
 */
const environmentCredentials: Plugin = {
  name: 'environment-credentials',
  setup(esbuild) {
    esbuild.onResolve(
      { filter: /^@aws-sdk\/credential-provider-node$/ },
      async ({ path, importer, kind, resolveDir }) => {
        if (!SDK_MODULE.test(importer) || !importer.endsWith('runtimeConfig.js')) return;
        const chain = await esbuild.resolve(path, { kind, resolveDir });
        return { path, namespace: 'credentials', pluginData: dirname(chain.path) };
      },
    );
    esbuild.onLoad({ filter: /./, namespace: 'credentials' }, ({ pluginData }) => ({
      contents: "export { fromEnv as defaultProvider } from '@aws-sdk/credential-provider-env';",
      resolveDir: pluginData,
    }));
  },
};

/**
 * To import a built-in module is to read all its exports, and many of them load more of Node when they are read: on
 * Node 24, `node:http` loads all of undici. An object that inherits from the module has none of its own, so only those
 * in use are ever read. Other code may patch a built-in or list its exports, so it gets the real one.
 */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  setup(esbuild) {
    esbuild.onResolve({ filter: /^node:(crypto|fs|https?|process|util|zlib)$/ }, ({ path, importer }) =>
      SDK_MODULE.test(importer) || POWERTOOLS_MODULE.test(importer) || isOwn(importer)
        ? { path, namespace: 'builtin', sideEffects: false }
        : undefined,
    );
    esbuild.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = Object.create(process.getBuiltinModule('${path}'));`,
    }));
  },
};

export const COLD_START_PLUGINS = [environmentCredentials, lazyBuiltins];
