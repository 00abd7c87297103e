import * as z from 'zod';
import { parseFields, type Request } from '../entry/http/request.ts';
import { type CatalogEntry, usableTools } from '../model/catalog.ts';
import { clip, Problem } from '../model/problem.ts';
import { exportTools, PROVIDER_FORMATS } from '../schema/providers.ts';
import { namedRun } from './run-lookup.ts';

/** The tools that this caller may use, in the run that the request names. */
export async function toolsFor(request: Request, catalog: readonly CatalogEntry[]): Promise<CatalogEntry[]> {
  return usableTools(catalog, request.scope, await namedRun(request));
}

/** The answer to a name that the model made up. */
export const noSuchTool = (name: string) =>
  new Problem('not_found', `There is no tool named ${JSON.stringify(clip(name, 64))}. Use one from the tool list.`);

const ToolsQuery = z.strictObject({ format: z.enum(PROVIDER_FORMATS).optional() });

/** `GET /tools` */
export async function listTools(request: Request, catalog: readonly CatalogEntry[]) {
  const { format } = parseFields(ToolsQuery, request.event.queryStringParameters);
  const tools = (await toolsFor(request, catalog)).map(
    ({ name, kind, description, inputSchema, outputSchema, approvalSeconds }) => ({
      name,
      kind,
      description,
      inputSchema,
      outputSchema,
      mayNeedApproval: approvalSeconds !== undefined,
    }),
  );
  return { tools: format ? exportTools(format, tools) : tools };
}
