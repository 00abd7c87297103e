import { type FunctionTool, type Tool, tool } from '@openai/agents';
import { type AdapterOptions, callableTools } from './adapter.ts';
import type { Run } from './index.ts';

type StrictTool = {
  function: { name: string; parameters: FunctionTool['parameters'] & { additionalProperties: false } };
};

/**
 * A run's tools, for the OpenAI Agents SDK, with schemas for strict mode.
 *
 * @example
 * const agent = new Agent({ name: 'Support', instructions, tools: await oncegateTools(run) });
 */
export async function oncegateTools<Tools>(run: Run<Tools>, options?: AdapterOptions): Promise<Tool[]> {
  const [tools, strict] = await Promise.all([callableTools(run, options), run.tools({ format: 'openai' })]);
  return (strict as StrictTool[]).flatMap(({ function: { name, parameters } }) => {
    const listed = tools.find((each) => each.name === name);
    if (!listed) return [];
    const { pausedBy } = listed;
    const made = tool({
      name,
      description: listed.description,
      parameters,
      needsApproval:
        pausedBy &&
        (async (context, args, callId) =>
          Boolean(await pausedBy(args, { step: context.usage.requests || undefined, callId }))),
      // The count of model requests is saved with the state, so a resumed agent goes on from it.
      execute: (args, context, details) =>
        listed.call(args, {
          step: context?.usage.requests || undefined,
          signal: details?.signal,
          callId: details?.toolCall?.callId,
        }),
    });
    // The SDK turns "-" into "_", which could give two tools one name, and messages use the real one.
    return Object.assign(made, { name });
  });
}
