import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import tsconfig from './tsconfig.json' with { type: 'json' };

const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [source]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(source, import.meta.url)),
}));

export default defineConfig({
  resolve: { alias },
  test: {
    // Suites under test/extended need more than Node, and have their own commands: see CONTRIBUTING.md.
    include: process.env.EXTENDED ? ['test/extended/**/*.test.ts'] : ['{test,examples}/**/*.test.ts'],
    exclude: process.env.EXTENDED ? [] : ['test/extended/**'],
    // Vitest would leave a core idle, which on two is half the machine.
    maxWorkers: availableParallelism(),
    maxConcurrency: availableParallelism(),
    testTimeout: 120_000,
    hookTimeout: 180_000,
    env: {
      AWS_ACCESS_KEY_ID: 'local',
      AWS_SECRET_ACCESS_KEY: 'local',
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
      CDK_DISABLE_CLI_TELEMETRY: 'true',
      OPENAI_AGENTS_DISABLE_TRACING: '1',
      LANGSMITH_TRACING: 'false',
    },
  },
});
