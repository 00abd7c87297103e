import { useState } from 'preact/hooks';
import type { Answer } from '../../../client/index.ts';
import type { CatalogEntry } from '../../../lambda/model/catalog.ts';
import { problemOf } from '../../api.ts';
import { visible } from '../../visible.ts';
import { capitalized } from '../../wording.ts';
import { useViewer } from '../viewer.ts';
import { useWish } from '../wish.ts';
import { ArgumentField, argumentOf } from './argument-field.tsx';
import { parseJson } from './decisions.tsx';
import { Failure, Notice } from './states.tsx';
import { Fields, IdLink, Json, toneOf } from './values.tsx';

export type ListedTool = Pick<CatalogEntry, 'name' | 'kind' | 'description' | 'inputSchema' | 'outputSchema'> & {
  mayNeedApproval: boolean;
};

function Answered({ outcome }: { outcome: Answer }) {
  const { status, replayed, operationId, message } = outcome;
  const result = status === 'succeeded' ? outcome.result : undefined;
  return (
    <>
      <Notice
        tone={toneOf(status)}
        title={`${capitalized(status)}${replayed ? ', replayed: nothing was done again' : ''}`}
      >
        <p>{visible(message)}</p>
        {operationId && <IdLink id={operationId} />}
      </Notice>
      {result !== undefined && <Json value={result} />}
    </>
  );
}

function Refusal({ error, tool }: { error: Error; tool: ListedTool }) {
  const problem = problemOf(error);
  if (useViewer().oversees && tool.mayNeedApproval && problem?.code === 'forbidden') {
    return (
      <Notice tone="warn" title="Your sign-in cannot start this call">
        <p>{visible(problem.message)}</p>
        <p>
          Nothing ran. Asking and approving are kept apart: have the user or their agent ask, then decide under
          Approvals.
        </p>
      </Notice>
    );
  }
  if (!problem || problem.code === 'unauthenticated')
    return <Failure error={error} title="The call did not go through" />;
  return (
    <Notice tone="bad" title={capitalized(problem.code)}>
      <p>{visible(problem.message)}</p>
      {problem.operationId && <IdLink id={problem.operationId} />}
    </Notice>
  );
}

/** Runs a tool as the viewer, outside any run. */
export function ToolForm({ tool }: { tool: ListedTool }) {
  const writes = tool.kind !== 'read';
  const wish = useWish(tool.name, writes);
  // The key says which wish a call is, so repeatOf has no use here.
  const fields = Object.entries(tool.inputSchema.properties ?? {}).filter(([name]) => name !== 'repeatOf');
  const [texts, setTexts] = useState(new Map<string, string>());
  const [json, setJson] = useState(wish.unanswered && JSON.stringify(wish.unanswered.args, null, 2));
  const fromFields = () =>
    Object.fromEntries(
      fields.flatMap(([name, schema]) => (texts.get(name) ? [[name, argumentOf(schema, texts.get(name) ?? '')]] : [])),
    );
  const read = () =>
    json === undefined ? fromFields() : (parseJson(json, 'The arguments') as Record<string, unknown>);
  const problem = problemOf(wish.error);

  const { unanswered } = wish;
  if (unanswered) {
    return (
      <div class="stack">
        <Notice tone="warn" title="This call may or may not have run">
          <p>Its answer did not arrive. Sending it again is safe: it keeps its key, so it cannot happen twice.</p>
        </Notice>
        {wish.error && problem?.status !== 'unknown' && <Refusal error={wish.error} tool={tool} />}
        <Fields value={unanswered.args} />
        <div class="actions">
          <button type="button" class="primary" onClick={() => wish.run(() => unanswered.args)}>
            Send again
          </button>
          <button type="button" onClick={wish.giveUp}>
            Leave it unknown
          </button>
        </div>
      </div>
    );
  }
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        void wish.run(read);
      }}
    >
      {json === undefined ? (
        fields.map(([name, schema]) => (
          <ArgumentField
            key={name}
            name={name}
            schema={schema}
            required={tool.inputSchema.required?.includes(name) ?? false}
            text={texts.get(name) ?? ''}
            error={problem?.errors?.find(({ path }) => path.split(/[.[]/)[0] === name)?.message}
            change={(text) => setTexts((before) => new Map(before).set(name, text))}
          />
        ))
      ) : (
        <label>
          Arguments
          <textarea
            class="code"
            rows={8}
            spellcheck={false}
            value={json}
            onInput={(event) => setJson(event.currentTarget.value)}
          />
        </label>
      )}
      <div class="actions">
        <button type="submit" class="primary" aria-disabled={wish.busy}>
          {wish.busy ? 'Running…' : 'Run'}
        </button>
        <button
          type="button"
          onClick={() => setJson(json === undefined ? JSON.stringify(fromFields(), null, 2) : undefined)}
        >
          {json === undefined ? 'Edit as JSON' : 'Back to the form'}
        </button>
        {writes && <small>This is a real call, made as you.</small>}
      </div>
      {wish.error && <Refusal error={wish.error} tool={tool} />}
      {wish.outcome && <Answered outcome={wish.outcome} />}
      {wish.outcome?.replayed && (
        <div class="actions">
          <button type="button" onClick={wish.repeat}>
            Do it once more, as a new operation
          </button>
        </div>
      )}
    </form>
  );
}
