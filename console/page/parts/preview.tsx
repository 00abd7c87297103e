import type { Drift, PreviewValue } from '../../../lambda/model/preview.ts';
import { valueText } from '../../preview-text.ts';
import { visible } from '../../visible.ts';

/** A link's text is its address, so that it cannot pass for another. */
const Value = ({ shown }: { shown: PreviewValue }) =>
  shown.kind === 'link' ? (
    <a href={shown.value} target="_blank" rel="noreferrer">
      {valueText(shown)}
    </a>
  ) : (
    valueText(shown)
  );

export const Values = ({ values }: { values: PreviewValue[] }) => (
  <dl class="fields labelled">
    {values.map((shown) => (
      <div key={shown.label}>
        <dt>{visible(shown.label)}</dt>
        <dd>
          <Value shown={shown} />
        </dd>
      </div>
    ))}
  </dl>
);

const orNothing = (shown?: PreviewValue) => (shown ? valueText(shown) : 'nothing');

/** What has changed since a preview was made. */
export function Changes({ drift: { changes, refusal } }: { drift: Drift }) {
  if (refusal) return <p>It would now be refused: {visible(refusal)}</p>;
  if (changes.length === 0) return <p>The change is to something that the preview does not show.</p>;
  return changes.map(({ label, was, now }) => (
    <p key={label}>
      {visible(label)} was <b>{orNothing(was)}</b>, and changed to <b>{orNothing(now)}</b>.
    </p>
  ));
}
