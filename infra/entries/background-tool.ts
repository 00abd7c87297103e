import { createToolHandler } from '../../lambda/entry/tool.ts';
import type { AnyTool } from '../../lambda/tools/tool.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (tool: AnyTool) => createToolHandler(tool, invokingRuntime());
