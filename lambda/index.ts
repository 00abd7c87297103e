export { workflowTool } from './kits/workflow/define.ts';
export type { ProviderAnswer } from './model/provider-answer.ts';
export type { Rule } from './model/rule.ts';
export type { Scope } from './model/scope.ts';
export type { Settings } from './runtime/settings.ts';
export type { Transaction } from './storage/staging.ts';
export { currentContext, type OperationContext, type ToolContext, type WriteContext } from './tools/context.ts';
export { Rejected, UpstreamFailure } from './tools/errors.ts';
export { externalTool, readTool, type Tool, writeTool } from './tools/tool.ts';
