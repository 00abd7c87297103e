import { createToolHandler, type Extension } from '../../lambda/entry/tool.ts';
import type { Rules, Runtime } from '../../lambda/runtime/runtime.ts';
import type { AnyTool } from '../../lambda/tools/tool.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (
  tool: AnyTool,
  extensions: Extension[],
  wrappers: ((runtime: Runtime, tool: AnyTool) => Runtime)[],
  rules?: Rules,
) =>
  createToolHandler(
    tool,
    wrappers.reduce<Runtime>((runtime, wrap) => wrap(runtime, tool), { ...invokingRuntime(), rules }),
    extensions,
  );
