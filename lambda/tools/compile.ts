import { DEFAULT_APPROVAL_SECONDS } from '../model/approval.ts';
import type { CatalogEntry } from '../model/catalog.ts';
import {
  inputJsonSchema,
  type JsonSchema,
  modelsPart,
  outputJsonSchema,
  propertyNames,
} from '../schema/json-schema.ts';
import { sensitivePaths, unmarked } from '../schema/sensitive.ts';
import { checkedNeeds } from './approval.ts';
import { isIdentityName } from './context-names.ts';
import type { AnyDefinition } from './definition.ts';
import { refuseUnknownKeys } from './known-keys.ts';
import { TOOL_OPTIONS } from './options.ts';

/** The narrowest rule among the model providers and MCP. */
const NAME = /^[a-zA-Z][a-zA-Z0-9_-]{0,63}$/;
export const DEFAULT_TIMEOUT_SECONDS = 10;
/** API Gateway gives up at 29 seconds, and an approval or an MCP call passes through a second function first. */
const MAX_REQUEST_SECONDS = 25;

const INJECTIONS = ['tenantId', 'userId', 'roles', 'agentId'];

const REPEAT_OF: JsonSchema = {
  type: 'string',
  description:
    'Leave this out, also when retrying. Only when the user wants this done again after an earlier call, ' +
    "set it to that call's operationId.",
};

function check(condition: unknown, reason: string): asserts condition {
  if (!condition) throw new Error(reason);
}

const between = (value: number, least: number, most: number) =>
  Number.isInteger(value) && value >= least && value <= most;

/** The input as a model sees it: no injected fields, bound ones optional, and `repeatOf` on what writes. */
function modelSchema(tool: AnyDefinition, whole: JsonSchema): JsonSchema {
  const injected = Object.keys(tool.inject ?? {});
  const bound = tool.bound ?? [];
  const declared = whole.properties ?? {};
  for (const field of [...injected, ...bound]) check(field in declared, `${field} is not a field of its input.`);
  for (const field of bound) check(!injected.includes(field), `${field} cannot be both bound and injected.`);
  check(!('repeatOf' in declared), 'repeatOf is a reserved argument.');

  const { properties, required } = modelsPart(whole, injected, bound);
  const exposed = propertyNames({ ...whole, properties }).find((path) => path.some(isIdentityName));
  check(
    !exposed,
    `the model must not supply ${exposed?.join('.')}. Read it from context.scope or list it under inject; ` +
      'if it names someone else, say who, as in assigneeId.',
  );
  return { ...whole, properties: tool.kind === 'read' ? properties : { ...properties, repeatOf: REPEAT_OF }, required };
}

const isNames = (value: unknown) => Array.isArray(value) && value.every((each) => typeof each === 'string');

/** The types say all this, but a guard that untyped code gets wrong would guard nothing. */
function checkGuards(tool: AnyDefinition): void {
  const { requires = {}, bound = [], inject = {} } = tool;
  check(
    typeof requires === 'object' && isNames(requires.scopes ?? []) && isNames(requires.roles ?? []),
    'requires takes lists of names, as in { roles: ["support"] }.',
  );
  check(requires.roles?.length !== 0, 'requires.roles is empty, so nobody could call it.');
  check(isNames(bound), 'bound must be a list of fields.');
  for (const [field, from] of Object.entries(inject)) {
    check(
      typeof from === 'string' ? INJECTIONS.includes(from) : typeof from?.binding === 'string',
      `inject.${field} must be ${INJECTIONS.join(', ')} or { binding }.`,
    );
  }
  const approval = tool.kind === 'read' ? undefined : tool.approval;
  check(!approval || typeof approval === 'object', 'approval must be an object.');
  if (approval?.needs !== undefined && typeof approval.needs !== 'function') checkedNeeds(approval.needs);
  check(
    !tool.facts || (tool.facts.schema && typeof tool.facts.read === 'function'),
    'facts needs a schema and a read function.',
  );
}

function checkBehaviour(tool: AnyDefinition): void {
  const background = tool.kind === 'external' && tool.background;
  const longest = background ? 900 : MAX_REQUEST_SECONDS;
  check(
    between(tool.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, 3, longest),
    `timeoutSeconds must be a whole number from 3 to ${longest}.`,
  );
  if (tool.kind !== 'external') check(typeof tool.run === 'function', 'it needs a run function.');
  if (tool.kind === 'read') return;

  check(typeof tool.subject === 'function', 'it needs a subject, which says what makes two calls the same wish.');
  check((tool.approval?.expiresInSeconds ?? 1) > 0, 'approval.expiresInSeconds must be positive.');
  let outlivesRequest = Boolean(tool.approval || background);
  if (tool.kind === 'external') {
    const keys = tool.provider?.keyLifetimeSeconds;
    check(typeof tool.send === 'function', 'it needs a send function.');
    check(keys === false || keys > 0, 'provider.keyLifetimeSeconds must be a positive number, or false.');
    check(between(tool.maxAttempts ?? 1, 1, 20), 'maxAttempts must be a whole number from 1 to 20.');
    check((tool.provider.pendingSeconds ?? 1) > 0, 'provider.pendingSeconds must be a positive number.');
    const { webhook } = tool;
    check(
      !webhook || (typeof webhook.verify === 'function' && typeof webhook.read === 'function'),
      'webhook needs verify and read functions.',
    );
    check(webhook || !tool.reverse, 'reverse would never run, since only a webhook tells of a reversal.');
    outlivesRequest ||= Boolean(keys || tool.lookup || webhook);
  }
  check(
    !(tool.usesToken && outlivesRequest),
    "it cannot use the caller's token, which is never stored, because approval, background work, lookups and " +
      'resends can outlive the request.',
  );
}

/** Checks a definition, and derives what the other functions need to know about it. */
export function compile(tool: AnyDefinition): { entry: CatalogEntry; argumentSchema: JsonSchema } {
  try {
    check(NAME.test(tool.name ?? ''), 'a name is a letter, then letters, digits, _ or -, and at most 64 characters.');
    check(tool.name !== 'get_operation', 'that name belongs to the built-in tool.');
    check(tool.description?.trim(), 'it needs a description for the model.');
    refuseUnknownKeys(tool, TOOL_OPTIONS[tool.kind]);
    checkGuards(tool);
    checkBehaviour(tool);
    const argumentSchema = inputJsonSchema(tool.input);
    const approval = tool.kind === 'read' ? undefined : tool.approval;
    const injectedBindings = Object.values(tool.inject ?? {}).flatMap((from) =>
      typeof from === 'string' ? [] : from.binding,
    );
    const outputSchema = outputJsonSchema(tool.output);
    const sensitive = sensitivePaths({ properties: { arguments: argumentSchema, result: outputSchema } });
    check(
      sensitive.every(({ length }) => length > 1),
      'sensitive() marks a field, and not a whole input or output.',
    );
    const entry: CatalogEntry = {
      name: tool.name,
      kind: tool.kind,
      description: tool.description,
      inputSchema: unmarked(modelSchema(tool, argumentSchema)),
      outputSchema: unmarked(outputSchema),
      sensitive: sensitive.length > 0 ? sensitive : undefined,
      requires: { scopes: tool.requires?.scopes ?? [], roles: tool.requires?.roles ?? [] },
      bindings: [...(tool.bound ?? []), ...injectedBindings],
      version: (tool.kind !== 'read' && tool.version) || '1',
      timeoutSeconds: tool.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
      background: tool.kind === 'external' && tool.background === true,
      approvalSeconds: approval && (approval.expiresInSeconds ?? DEFAULT_APPROVAL_SECONDS),
      keyLifetimeSeconds: (tool.kind === 'external' && tool.provider.keyLifetimeSeconds) || undefined,
      usesToken: tool.usesToken,
      factsSchema: tool.facts && outputJsonSchema(tool.facts.schema),
      workflowOnly: tool.kind === 'read' ? undefined : tool.workflowOnly,
      ...(tool.kind === 'external' && {
        webhook: tool.webhook && true,
        reconciles: tool.list && true,
        pendingSeconds: tool.provider.pendingSeconds,
      }),
    };
    return { entry, argumentSchema };
  } catch (error) {
    throw new Error(`Tool "${tool.name}": ${(error as Error).message}`, { cause: error });
  }
}
