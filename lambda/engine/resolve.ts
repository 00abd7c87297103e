import * as z from 'zod';
import { bodyObject, parseFields, type Request } from '../entry/http/request.ts';
import type { Verdict } from '../model/effect.ts';
import { MAX_REASON_LENGTH, noted, type Operation, settle } from '../model/operation.ts';
import { type Outcome, outcomeOf, sentence } from '../model/outcome.ts';
import { invalidFields, Problem } from '../model/problem.ts';
import { conflictWith, unknownOutcome, wrongState } from '../model/refusals.ts';
import { fieldErrors } from '../schema/field-errors.ts';
import { boundedResult } from '../tools/results.ts';
import type { ExternalTool } from '../tools/tool.ts';
import { close } from './close.ts';
import { advance } from './commit.ts';

const Resolution = z.strictObject({
  status: z.enum(['succeeded', 'failed']),
  note: z.string().trim().min(1).max(MAX_REASON_LENGTH),
  result: z.unknown().optional(),
  skipClosingWrites: z.boolean().optional(),
});

async function operatorVerdict(
  request: Request,
  tool: ExternalTool | undefined,
  { status, result }: z.output<typeof Resolution>,
): Promise<Verdict> {
  if (status === 'failed') return { status, code: 'rejected', reason: 'An operator found that it did not happen.' };
  if (result === undefined || !tool) return { status };
  const { error } = await tool.output.safeParseAsync(result);
  if (error)
    throw invalidFields(
      'invalid_request',
      fieldErrors(error).map(({ path, message }) => ({ path: path ? `result.${path}` : 'result', message })),
    );
  return { status, ...(await boundedResult(tool, result, request.runtime.settings.limits.resultBytes)) };
}

function cannotClose(operation: Operation, why: string, cause?: unknown): Problem {
  const advice = 'Nothing was changed. Try again, or correct the data by hand and resolve with skipClosingWrites.';
  return conflictWith(operation, `${why} ${advice}`, cause);
}

/** An operator's word on an operation in review. `tool` is undefined if the tool has been removed. */
export async function resolveOperation(
  request: Request,
  tool: ExternalTool | undefined,
  found: Operation,
): Promise<Outcome> {
  const { scope, runtime } = request;
  const resolution = parseFields(Resolution, bodyObject(request));
  const { status, note, skipClosingWrites } = resolution;
  const given = await operatorVerdict(request, tool, resolution);

  let closing = false;
  const { operation, changed } = await advance(request, found, (current, rejection) => {
    closing = false;
    if (current.decision?.type === 'resolve' && current.status === status) return undefined;
    if (current.status !== 'needs_review') throw wrongState(current, `resolved as ${status}`);
    const known = current.effect.verdict;
    if (known && known.status !== status) {
      throw conflictWith(
        current,
        `The provider has confirmed that it ${known.status}, so it cannot be resolved as ${status}.`,
      );
    }
    const verdict = resolution.result === undefined ? (known ?? given) : given;

    const event = skipClosingWrites ? 'resolved_without_closing' : 'resolved';
    const entry = { at: runtime.now(), event, by: scope.userId, note };
    const decided = noted({ ...current, decision: { type: 'resolve', by: scope.userId } }, entry);
    if (skipClosingWrites) return { operation: settle(decided, verdict, runtime.now()) };
    if (!tool) throw cannotClose(current, 'Its tool has been removed, so its closing writes cannot run.');
    if (tool.close && ![tool.entry.version, ...(tool.closesVersions ?? [])].includes(current.toolVersion)) {
      throw cannotClose(
        current,
        "Its tool's version has changed, and the new one does not list the old under closesVersions.",
      );
    }
    // An earlier send of this commit went unanswered, and may land once the condition holds.
    if (rejection && request.uncertain) throw unknownOutcome(current.id, rejection);
    if (rejection) throw cannotClose(current, `A closing write was rejected: ${sentence(rejection)}`);
    closing = true;
    return close(request, tool, decided, verdict);
  }).catch((error: unknown) => {
    const passing = request.uncertain || (error instanceof Problem && error.code === 'unavailable');
    throw closing && !passing
      ? cannotClose(found, "The tool's closing writes failed; the log says why.", error)
      : error;
  });
  return outcomeOf(operation, !changed);
}
