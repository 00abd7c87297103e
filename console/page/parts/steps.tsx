import type { StepView } from '../../../lambda/model/flow.ts';
import type { Resolution } from '../../api.ts';
import { parseJson } from '../arguments.ts';
import type { Attempt } from '../deciding.ts';
import { useDraft } from '../kept.ts';
import { api, useViewer } from '../viewer.ts';
import { IdLink, Status, toneOf } from './values.tsx';

type Child = Pick<StepView, 'status' | 'operationId' | 'reversed'>;

const Line = ({ label, child: { status, operationId, reversed } }: { label: string; child: Child }) => (
  <div class="line">
    <code>{label}</code>
    <Status status={reversed ? 'reversed' : status} />
    {operationId && <IdLink id={operationId} />}
  </div>
);

export const Steps = ({ steps }: { steps: StepView[] }) => (
  <section>
    <h3>Steps</h3>
    <ol class="timeline">
      {steps.map((step) => (
        <li key={step.name} class={step.undo || step.byHand === 'undone' ? 'plain' : toneOf(step.status)}>
          <Line label={step.name} child={step} />
          {step.undo && <Line label={`undo ${step.name}`} child={step.undo} />}
          {step.byHand && <p class="muted">An operator has {step.byHand} it by hand.</p>}
        </li>
      ))}
    </ol>
  </section>
);

const EMPTY = { choice: '', note: '', result: '' };

/** For a workflow in review. A step whose own outcome is open is decided on its own card. */
export function ResolveStep({ id, steps, decide }: { id: string; steps: StepView[]; decide(attempt: Attempt): void }) {
  const [draft, change] = useDraft(`steps ${id}`, EMPTY);
  if (!useViewer().operates) return <p class="decision muted">It is waiting for an operator.</p>;
  const open = steps
    .flatMap((step): Child[] => [step, step.undo ?? step])
    .find(({ status }) => ['needs_review', 'processing', 'awaiting_approval'].includes(status));
  if (open) {
    return (
      <p class="decision">
        Decide <IdLink id={open.operationId ?? ''} /> first. The workflow then goes on by itself.
      </p>
    );
  }
  const choices = steps.flatMap(({ name, status, undo, reversed, byHand }) => {
    if (byHand === 'undone' || status === 'skipped' || (undo?.status === 'succeeded' && !undo.reversed)) return [];
    const left = (status !== 'succeeded' || reversed) && !steps.some((each) => each.undo);
    return [
      ...(left ? [[`succeeded ${name}`, `${name} has been done by hand: go on`]] : []),
      [`failed ${name}`, `${name} does not stand, or has been undone by hand: undo the rest`],
    ];
  });
  const [status, step] = draft.choice.split(' ') as [Resolution['status'], string];
  const note = draft.note.trim();
  const typed = status === 'succeeded' && draft.result.trim();
  const send = async () =>
    api.resolve(id, { status, step, note, result: typed ? parseJson(typed, 'The result') : undefined });
  return (
    <form
      class="decision"
      onSubmit={(event) => {
        event.preventDefault();
        decide({ type: 'resolve', note, send });
      }}
    >
      <fieldset class="choices">
        <legend>What is true now?</legend>
        {choices.map(([choice = '', label]) => (
          <label key={choice} class="choice">
            <input
              type="radio"
              name="choice"
              required
              checked={draft.choice === choice}
              onChange={() => change({ choice })}
            />
            {label}
          </label>
        ))}
      </fieldset>
      <label>
        Note
        <textarea
          required
          maxLength={1000}
          rows={2}
          value={draft.note}
          onInput={(event) => change({ note: event.currentTarget.value })}
        />
      </label>
      {status === 'succeeded' && (
        <label>
          The step's result as JSON, if later steps use it
          <textarea
            class="code"
            rows={2}
            spellcheck={false}
            value={draft.result}
            onInput={(event) => change({ result: event.currentTarget.value })}
          />
        </label>
      )}
      <div class="actions">
        <button type="submit" class="primary">
          Resolve the step
        </button>
      </div>
    </form>
  );
}
