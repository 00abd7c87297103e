import { stringify } from 'csv-stringify/sync';
import { createClient } from '../../client/index.ts';
import { columns } from './operations-text.ts';

const COLUMNS = ['kind', 'at', 'operationId', 'userId', 'reference'] as const;

interface Options {
  url: string;
  token: string;
  tool: string;
  from: string;
  to: string;
  json?: boolean;
  csv?: boolean;
}

/** Prints what differs, and resolves to whether anything does. */
export async function reconcile({ url, token, tool, from, to, json, csv }: Options): Promise<boolean> {
  const report = await createClient({ url, token }).reconcile({ tool, from, to });
  const { effects, operations, findings } = report;
  if (json) console.log(JSON.stringify(report));
  else if (csv)
    process.stdout.write(stringify(findings, { header: true, columns: [...COLUMNS], escape_formulas: true }));
  else {
    const rows = findings.map((finding) => COLUMNS.map((column) => finding[column] ?? ''));
    if (rows.length > 0) console.log(columns([[...COLUMNS], ...rows]));
    console.log(`Compared ${effects} effects with ${operations} operations: ${findings.length} differ.`);
  }
  return findings.length > 0;
}
