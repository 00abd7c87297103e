import { approveOperation } from '../../engine/approve.ts';
import { visibleOperation } from '../../engine/lookup.ts';
import { resolveOperation } from '../../engine/resolve.ts';
import type { Operation } from '../../model/operation.ts';
import { APPROVE_SCOPE, OPERATE_SCOPE } from '../../model/scope.ts';
import type { AnyTool } from '../../tools/tool.ts';
import { requireOauthScope } from './caller.ts';
import { pathParameter, type Request } from './request.ts';

/** The decisions that run a tool's code. The control Lambda passes them to the tool's, which checks them afresh. */
export const DECISIONS = {
  '/operations/{id}/approve': {
    scope: APPROVE_SCOPE,
    decide: (request: Request, tool: AnyTool | undefined, operation: Operation) =>
      approveOperation(request, tool?.kind === 'read' ? undefined : tool, operation),
  },
  '/operations/{id}/resolve': {
    scope: OPERATE_SCOPE,
    decide: (request: Request, tool: AnyTool | undefined, operation: Operation) =>
      resolveOperation(request, tool?.kind === 'external' ? tool : undefined, operation),
  },
};

export type DecisionPath = keyof typeof DECISIONS;

/** The operation that the path names, for a caller with this scope. */
export function operationToDecide(request: Request, oauthScope: string): Promise<Operation> {
  requireOauthScope(request.scope, oauthScope);
  return visibleOperation(request, pathParameter(request, 'id'));
}
