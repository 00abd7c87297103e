import type { JsonSchema } from '../../../lambda/schema/json-schema.ts';
import { choicesOf } from '../arguments.ts';

/** Longer than this, a string gets several lines. */
const LINE = 200;

interface FieldProps {
  name: string;
  schema: JsonSchema;
  required: boolean;
  text: string;
  error?: string;
  change(text: string): void;
}

export function ArgumentField({ name, schema, required, text, error, change }: FieldProps) {
  const id = `argument-${encodeURIComponent(name)}`;
  const structured = schema.type === 'array' || schema.type === 'object';
  const choices = choicesOf(schema);
  const control = {
    id,
    value: text,
    'aria-required': required,
    'aria-invalid': error !== undefined,
    'aria-describedby': `${id}-hint`,
    onInput: (event: Event) => change((event.currentTarget as HTMLInputElement).value),
  };
  let input = <input {...control} autocomplete="off" />;
  if (choices) {
    input = (
      <select {...control}>
        <option value="">{required ? 'Choose…' : 'Leave out'}</option>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    );
  } else if (structured || Number(schema.maxLength) > LINE || text.includes('\n')) {
    input = <textarea {...control} rows={structured ? 2 : 3} class={structured ? 'code' : undefined} />;
  }
  return (
    <div class="argument">
      <div>
        <label for={id}>{name}</label>
        <small>{[schema.type, structured && 'as JSON', !required && 'optional'].filter(Boolean).join(', ')}</small>
      </div>
      {input}
      <small id={`${id}-hint`} class={error && 'invalid'}>
        {error ?? schema.description}
      </small>
    </div>
  );
}
