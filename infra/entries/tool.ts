import { createToolHandler } from '../../lambda/entry/tool.ts';
import { runtimeFromEnvironment } from '../../lambda/runtime/environment.ts';
import type { AnyTool } from '../../lambda/tools/tool.ts';

export default (tool: AnyTool) => createToolHandler(tool, runtimeFromEnvironment());
