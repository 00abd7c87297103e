import type { TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { whyForbidden } from '../model/catalog.ts';
import type { Question, Ruling } from '../model/checkpoint.ts';
import type { Started } from '../model/operation.ts';
import { Problem } from '../model/problem.ts';
import { beforeDeadline } from '../runtime/invocation.ts';
import type { Check } from '../runtime/runtime.ts';
import type { ToolInvocation } from '../tools/context.ts';
import type { AnyTool } from '../tools/tool.ts';
import { runFor } from './tool-code.ts';

// The one place that says whether work may go on. Every way in passes it, so whatever it forbids is forbidden for
// direct, prepared, approved, queued and resent work alike.

type Passed = Extract<Ruling<TransactWriteItem>, { type: 'allow' | 'ask' }>;

/** A tool's `requires`, and what its run allows. Work that has started is past them. */
export function requires(question: Question): Ruling<never> {
  const run = question.at === 'call' ? question.run : undefined;
  const reason = question.at !== 'send' && whyForbidden(question.tool, question.scope, run);
  return reason
    ? { type: 'refuse', problem: new Problem('forbidden', `${reason} Nothing was done.`) }
    : { type: 'allow' };
}

/** A tool's own `approval`. Anything but a plain "no" asks. */
async function approval(invocation: ToolInvocation, tool: AnyTool, question: Question): Promise<Ruling<never>> {
  const policy = tool.kind === 'read' ? undefined : tool.approval;
  if (!policy || question.at !== 'start' || question.operation.status !== 'prepared') return { type: 'allow' };
  const needed = await runFor(invocation, question.operation, {}, (args, context) => policy.when?.(args, context));
  return { type: needed === false ? 'allow' : 'ask' };
}

/** Asks each check in turn. The first to hold or refuse decides; otherwise any one may ask for people. */
async function checkpoint(invocation: ToolInvocation, tool: AnyTool, question: Question) {
  const checks: Check[] = [
    async () => requires(question),
    ...(invocation.runtime.checks ?? []),
    () => approval(invocation, tool, question),
  ];
  const writes: TransactWriteItem[] = [];
  let ask = false;
  for (const check of checks) {
    const ruling = await beforeDeadline(invocation, check(question, invocation.signal));
    if ('problem' in ruling) return ruling;
    if (ruling.type === 'ask') ask = true;
    else writes.push(...(ruling.writes ?? []));
  }
  return (ask ? { type: 'ask' } : { type: 'allow', writes }) satisfies Passed as Passed;
}

/** Passes the checkpoint at a call or a start, or throws the problem that says why not. */
export async function passCheckpoint(invocation: ToolInvocation, tool: AnyTool, question: Question): Promise<Passed> {
  const ruling = await checkpoint(invocation, tool, question);
  if ('problem' in ruling) throw ruling.problem;
  return ruling;
}

/** Whether a send must wait. It cannot be refused, since an earlier one may have taken effect. */
export async function isSendHeld(invocation: ToolInvocation, tool: AnyTool, operation: Started): Promise<boolean> {
  try {
    const { type } = await checkpoint(invocation, tool, {
      at: 'send',
      tool: tool.entry,
      scope: operation.scope,
      operation,
    });
    return type !== 'allow';
  } catch (error) {
    invocation.runtime.log.error('A send is held, because the checkpoint failed', { operationId: operation.id, error });
    return true;
  }
}
