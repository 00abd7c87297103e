import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { register } from 'tsx/esm/api';
import type { Project } from '../project.ts';

/** The engine's own messages, such as "x is not defined", are of little use without their place. */
function located(error: unknown): never {
  if (!(error instanceof TypeError || error instanceof ReferenceError)) throw error;
  const frame = /^ +at (?!.*(node_modules|node:)).*:\d+.*/m.exec(error.stack ?? '')?.[0];
  throw frame ? new Error(`${error.message}\n${frame}`, { cause: error }) : error;
}

export async function loadProject(file: string): Promise<Project> {
  if (!existsSync(file))
    throw new Error(`There is no project at ${file}. Name one with --project, or make one with oncegate init.`);
  register();
  const project = (await import(pathToFileURL(resolve(file)).href).catch(located)).default;
  if (!project?.tools) throw new Error(`${file} must have a project, with its tools, as its default export.`);
  return project;
}
