import { type JSONSchema7, jsonSchema, type ModelMessage, type ToolSet, tool } from 'ai';
import { hostSchema } from '../lambda/schema/providers.ts';
import { type AdapterOptions, callableTools } from './adapter.ts';
import type { Run } from './index.ts';

/** The model's round since the user last spoke. The proposing message is among `messages` only after an approval. */
function stepOf(messages: ModelMessage[], toolCallId: string): number {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1);
  const rounds = turn.filter((message) => message.role === 'assistant');
  const last = rounds.at(-1)?.content;
  const proposed = Array.isArray(last) && last.some((part) => 'toolCallId' in part && part.toolCallId === toolCallId);
  return rounds.length + (proposed ? 0 : 1);
}

/**
 * A run's tools, for the Vercel AI SDK.
 *
 * @example
 * await generateText({ model, prompt, tools: await oncegateTools(run), stopWhen: isStepCount(10) });
 */
export async function oncegateTools<Tools>(run: Run<Tools>, options?: AdapterOptions): Promise<ToolSet> {
  const tools = (await callableTools(run, options)).map(({ name, description, inputSchema, call, pausedBy }) => [
    name,
    tool({
      description,
      // With no validator, so that the server decodes, refuses and counts every call.
      inputSchema: jsonSchema(hostSchema(inputSchema) as JSONSchema7),
      // Unless it is told this, OpenAI's Responses API makes the model fill in every optional field.
      strict: false,
      needsApproval:
        pausedBy &&
        (async (args, { messages, toolCallId }) =>
          Boolean(await pausedBy(args, { step: stepOf(messages, toolCallId), callId: toolCallId }))),
      execute: (args, { messages, toolCallId, abortSignal }) =>
        call(args, { step: stepOf(messages, toolCallId), signal: abortSignal, callId: toolCallId }),
    }),
  ]);
  return Object.fromEntries(tools);
}
