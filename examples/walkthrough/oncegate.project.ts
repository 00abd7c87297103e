import type { Project } from 'oncegate/testing';
import * as tools from './tools/index.ts';

export default {
  tools,
  tables: {
    notes: { partitionKey: 'owner', sortKey: 'noteId' },
    credits: { partitionKey: 'owner', sortKey: 'creditId' },
  },
  rules: [
    { name: 'daily', tools: ['refund'], limit: { amount: 'args.cents', per: 'user', max: 5_000, seconds: 86_400 } },
    { name: 'sure', tools: ['refund'], confirm: true },
  ],
} satisfies Project;
