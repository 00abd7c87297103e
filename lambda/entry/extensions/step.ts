import { runStep } from '../../engine/step.ts';
import { withInvocation } from '../../runtime/invocation.ts';
import type { StepOrder } from '../../runtime/invoker.ts';
import type { Extension } from '../tool.ts';

/** For a tool that a workflow uses. */
export const step: Extension = (tool, runtime) => (event: StepOrder, context) =>
  event.oncegate === 'step'
    ? withInvocation(runtime, context, (invocation) => runStep(invocation, tool, event))
    : undefined;
