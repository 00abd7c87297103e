import { hash } from 'node:crypto';
import { type CfnResource, NestedStack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

/**
 * A tool takes ten of a stack's 500 resources, so this many stacks leave room to spare. Never change it: a function
 * that moved to another stack would be created before its namesake was deleted, and the deployment would fail.
 */
const STACKS = 8;
/** Leaves room for a security group or the like for each. */
const MAX_TOOLS = 40;

/** The nested stack for a tool. It depends on the tool's name alone, so adding or removing others never moves it. */
export function stackFor(scope: Construct, tool: string): NestedStack {
  const id = `Tools${hash('sha256', tool, 'buffer').readUInt8() % STACKS}`;
  const stack = (scope.node.tryFindChild(id) as NestedStack | undefined) ?? new NestedStack(scope, id);
  if (stack.node.children.filter(({ node }) => node.id.startsWith('Tool-')).length >= MAX_TOOLS) {
    throw new Error(
      `Tool "${tool}": its name puts it in a nested stack that has ${MAX_TOOLS} tools already. Rename it.`,
    );
  }
  return stack;
}

/** Side by side, the stacks would add routes faster than API Gateway allows. Returns what to wait on for all of them. */
export function oneAfterAnother(scope: Construct): CfnResource[] {
  const stacks = Array.from({ length: STACKS }, (_, index) => scope.node.tryFindChild(`Tools${index}`)).flatMap(
    (stack) => (stack as NestedStack | undefined)?.nestedStackResource ?? [],
  );
  for (const [index, stack] of stacks.entries()) stacks[index + 1]?.node.addDependency(stack);
  return stacks;
}
