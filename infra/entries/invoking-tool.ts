import { createToolHandler, type Extension } from '../../lambda/entry/tool.ts';
import type { Rules } from '../../lambda/runtime/runtime.ts';
import type { AnyTool } from '../../lambda/tools/tool.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (tool: AnyTool, extensions: Extension[], rules?: Rules) =>
  createToolHandler(tool, { ...invokingRuntime(), rules }, extensions);
