import { type Command, InvalidArgumentError, Option } from 'commander';
import { filled } from './options.ts';

// Options of the commands that speak to a deployment.

/** A day given alone is a day in UTC, as the printed times are, and stands for the moment `ofDay` in it. */
export const time = (ofDay: string) => (text: string) => {
  const day = text.slice(0, 10);
  // Date would take February 30 for a day in March.
  const exists = /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day);
  const parsed = exists && new Date(text === day ? `${day}T${ofDay}Z` : text).toJSON();
  if (!parsed) throw new InvalidArgumentError('Give a time such as 2026-03-01 or 2026-03-01T14:30Z.');
  return parsed;
};

function bareToken(text: string): string {
  return filled(text).replace(/^Bearer\s+/i, '');
}

export const connecting = (command: Command, mandatory = true) =>
  command
    .addOption(new Option('--url <url>', "the deployment's URL").env('ONCEGATE_URL').makeOptionMandatory(mandatory))
    .addOption(
      new Option('--token <jwt>', 'an access token')
        .env('ONCEGATE_TOKEN')
        .argParser(bareToken)
        .makeOptionMandatory(mandatory),
    )
    .option('--json', 'print one JSON document, for a refusal too');
