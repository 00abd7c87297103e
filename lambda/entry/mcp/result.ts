import { type CallToolResult, fromJsonSchema } from '@modelcontextprotocol/server';
import type { Answer } from '../../model/answer.ts';
import { type CatalogEntry, GET_OPERATION } from '../../model/catalog.ts';
import type { Outcome } from '../../model/outcome.ts';
import { resultOf } from '../../model/step.ts';
import { problemReply } from '../http/reply.ts';
import { resultShape } from './descriptor.ts';

/** Models see nothing but the text. As JSON, nothing in a result can pass for our own status or advice. */
const asText = (fields: object) => [{ type: 'text' as const, text: JSON.stringify(fields) }];

const validators = new WeakMap<CatalogEntry, ReturnType<typeof fromJsonSchema>>();

async function fits(tool: CatalogEntry, result: unknown): Promise<boolean> {
  const validator = validators.get(tool) ?? fromJsonSchema(resultShape(tool.outputSchema) as object);
  validators.set(tool, validator);
  return !(await validator['~standard'].validate(result)).issues;
}

/** A tool's answer as an MCP result. */
export async function toolResult(tool: CatalogEntry, answer: Answer): Promise<CallToolResult> {
  if ('problem' in answer) {
    const { message, ...rest } = answer.problem;
    // No structuredContent: some clients hold even an error's to the output schema.
    return {
      isError: true,
      content: asText({ message, status: resultOf(answer).status, ...rest }),
      _meta: { 'oncegate/problem': problemReply(answer.problem).body },
    };
  }
  const { result, ...outcome } = answer.outcome;
  // A lookup's own "succeeded" would be read as the operation's.
  const { message, approval, ...shown } = (tool.name === GET_OPERATION.name ? result : answer.outcome) as Outcome;
  // A result that was cut, or stored under an earlier schema, may not fit, and the client would throw on a success.
  const whole = result === undefined || (await fits(tool, result));
  return {
    isError: false,
    content: asText({ message: outcome.message, ...shown }),
    structuredContent: whole ? answer.outcome : { ...outcome, truncated: true },
  };
}
