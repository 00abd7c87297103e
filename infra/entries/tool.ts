import { createToolHandler, type Extension } from '../../lambda/entry/tool.ts';
import { runtimeFromEnvironment } from '../../lambda/runtime/environment.ts';
import type { Rules, Runtime } from '../../lambda/runtime/runtime.ts';
import type { AnyTool } from '../../lambda/tools/tool.ts';

export default (
  tool: AnyTool,
  extensions: Extension[],
  wrappers: ((runtime: Runtime, tool: AnyTool) => Runtime)[],
  rules?: Rules,
) =>
  createToolHandler(
    tool,
    wrappers.reduce<Runtime>((runtime, wrap) => wrap(runtime, tool), { ...runtimeFromEnvironment(), rules }),
    extensions,
  );
