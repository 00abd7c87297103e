import { createToolHandler, type Extension } from '../../lambda/entry/tool.ts';
import { runtimeFromEnvironment } from '../../lambda/runtime/environment.ts';
import type { Rules } from '../../lambda/runtime/runtime.ts';
import type { AnyTool } from '../../lambda/tools/tool.ts';

export default (tool: AnyTool, extensions: Extension[], rules?: Rules) =>
  createToolHandler(tool, { ...runtimeFromEnvironment(), rules }, extensions);
