import { createToolHandler } from '../../lambda/entry/tool.ts';
import type { Rules } from '../../lambda/runtime/runtime.ts';
import type { AnyTool } from '../../lambda/tools/tool.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (tool: AnyTool, rules?: Rules) => createToolHandler(tool, { ...invokingRuntime(), rules });
