import { sensitive, workflowTool } from 'oncegate';
import * as z from 'zod';
import { input } from '../support/rules.ts';
import { projectOf, writer } from '../support/tools.ts';

// The tools and rules that wrote format-2.json.

const args = (progress) => progress.args;
const [make, unmake, then] = ['make', 'unmake', 'then'].map((name) => writer({ name, input }));
const flow = workflowTool({
  ...{ name: 'flow', description: 'A workflow.', input, output: z.object({ id: z.string() }), subject: () => null },
  steps: (list) => list.step('first', make, { args, undo: { tool: unmake, args } }).step('second', then, { args }),
  result: ({ results }) => results.first,
});

export default {
  ...projectOf([
    make,
    unmake,
    then,
    flow,
    writer({ name: 'big', input }),
    writer({ name: 'secret', input: z.object({ order: sensitive(z.int()) }) }),
  ]),
  rules: [{ name: 'two', tools: ['big'], approve: { count: 2 } }],
};
