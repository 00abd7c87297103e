import type { BaseMessage } from '@langchain/core/messages';
import { DynamicStructuredTool, type StructuredTool, type ToolRunnableConfig } from '@langchain/core/tools';
import { portableSchema } from '../lambda/schema/providers.ts';
import { type AdapterOptions, callableTools } from './adapter.ts';
import type { Run } from './index.ts';

/** The model's round since the user last spoke. Agents and `ToolNode` pass their state; a bare `invoke` has none. */
function stepOf(config: (ToolRunnableConfig & { state?: { messages?: BaseMessage[] } }) | undefined) {
  const messages = config?.state?.messages;
  if (!Array.isArray(messages)) return undefined;
  const turn = messages.slice(messages.findLastIndex(({ type }) => type === 'human') + 1);
  return turn.filter(({ type }) => type === 'ai').length || undefined;
}

/**
 * A run's tools, for LangChain and LangGraph.
 *
 * @example
 * const agent = createAgent({ model, tools: await oncegateTools(run) });
 */
export async function oncegateTools<Tools>(run: Run<Tools>, options?: AdapterOptions): Promise<StructuredTool[]> {
  const graph = options?.pause ? await import('@langchain/langgraph') : undefined;
  return (await callableTools(run, options)).map(({ name, description, inputSchema, call, pausedBy }) => {
    async function func(args: unknown, _manager: unknown, config?: ToolRunnableConfig) {
      const moment = { step: stepOf(config), signal: config?.signal, callId: crypto.randomUUID() };
      const paused = await pausedBy?.(args, moment);
      // `interrupt` returns once for each earlier resume, and then throws. No value that it returns decides anything.
      while (graph && paused) graph.interrupt(paused);
      return call(args, moment);
    }
    const schema: Record<string, unknown> = portableSchema(inputSchema);
    const shown = new DynamicStructuredTool({ name, description, func, schema });
    // LangChain checks arguments against the schema that it shows the model. That would refuse "42" for 42, and hide
    // bad calls from the budget and the audit, so calls see an open schema and the server decides.
    const open: typeof shown = Object.create(shown, { schema: { value: {} } });
    shown.call = shown.call.bind(open);
    return shown;
  });
}
