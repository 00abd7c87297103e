import type {
  AnyDefinition,
  Definition,
  ExternalDefinition,
  OperationBehaviour,
  ReadDefinition,
  WriteDefinition,
} from './definition.ts';
import type { KnownKeys } from './known-keys.ts';

// The options that each kind of tool takes. Any other is refused.

const COMMON: KnownKeys<Definition> = {
  name: true,
  description: true,
  input: true,
  output: true,
  requires: { scopes: true, roles: true },
  bound: true,
  inject: [{ binding: true }],
  source: true,
  usesToken: true,
  timeoutSeconds: true,
};

const FACTS = { schema: true, read: true } as const;

const OPERATION: KnownKeys<OperationBehaviour<unknown>> = {
  subject: true,
  approval: { when: true, needs: true, preview: true, expiresInSeconds: true, allowSelfApproval: true },
  version: true,
  migrate: true,
  workflowOnly: true,
  facts: FACTS,
};

const READ: KnownKeys<ReadDefinition> = { ...COMMON, facts: FACTS, kind: true, run: true };

const WRITE: KnownKeys<WriteDefinition> = { ...COMMON, ...OPERATION, kind: true, run: true };

const EXTERNAL: KnownKeys<ExternalDefinition> = {
  ...COMMON,
  ...OPERATION,
  kind: true,
  provider: { keyLifetimeSeconds: true, pendingSeconds: true },
  background: true,
  maxAttempts: true,
  reserve: true,
  send: true,
  lookup: true,
  close: true,
  closesVersions: true,
  webhook: { verify: true, read: true },
  reverse: true,
  list: true,
};

export const TOOL_OPTIONS: Record<AnyDefinition['kind'], object> = { read: READ, write: WRITE, external: EXTERNAL };
