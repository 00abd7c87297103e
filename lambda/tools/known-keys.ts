import { closest } from '../schema/wording.ts';

/** Every key of an options type, so that one left out is a type error. `true` looks no deeper. */
export type KnownKeys<Options> = { [Key in keyof Required<Options>]: true | Inside<NonNullable<Options[Key]>> };

/** A list of one stands for each element of an array, or each value of a record. */
type Inside<Value> = Value extends readonly (infer Element)[]
  ? readonly [Inside<Element>]
  : Value extends object
    ? string extends keyof Value
      ? readonly [Inside<Value[keyof Value]>]
      : KnownKeys<Value>
    : never;

/** Ignored, a misspelt option would leave off whatever it was meant to guard. This throws for the first, by its path. */
export function refuseUnknownKeys(options: unknown, known: object, path = ''): void {
  if (typeof options !== 'object' || options === null) return;
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const inside = Array.isArray(known) ? known[0] : new Map(Object.entries(known)).get(key);
    if (inside === undefined) {
      const meant = closest(key, Object.keys(known));
      const hint = meant ? `Did you mean "${meant}"?` : `Use ${Object.keys(known).join(', ')}.`;
      throw new Error(`"${path}${key}" is not an option. ${hint}`);
    }
    if (inside !== true) refuseUnknownKeys(value, inside, `${path}${key}.`);
  }
}
