import canonicalize from 'canonicalize';
import type { Answer } from '../../client/index.ts';
import type { Args } from '../../lambda/model/call.ts';
import { type OperationView, problemOf } from '../api.ts';
import { useSlot } from './kept.ts';
import { useTask } from './loading.ts';
import { api } from './viewer.ts';

/** One thing that a person asked for. However often it is sent, its key makes it one operation. */
interface Wish {
  key: string;
  args: Args;
}

export interface Answered {
  args: Args;
  outcome: Answer;
  /** Its record, which has the words for a person that an outcome lacks. */
  operation?: OperationView;
}

async function digestOf(args: Args): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(canonicalize(args)));
  return btoa(String.fromCharCode(...new Uint8Array(digest)));
}

/**
 * Calls a tool by hand. The tab remembers the key of every write by its arguments, so whatever happens in between, the
 * same arguments are the same operation until the person asks for another.
 */
export function useWish(tool: string, writes: boolean) {
  const keys = useSlot<Record<string, string>>(`keys ${tool}`);
  const pending = useSlot<Wish>(`unanswered ${tool}`);
  const { start, data, error, busy } = useTask<Answered | undefined>();

  async function wishFor(args: Args, anew: boolean): Promise<Wish> {
    const digest = await digestOf(args);
    const key = (!anew && keys.read()?.[digest]) || `console-${crypto.randomUUID()}`;
    keys.write({ ...keys.read(), [digest]: key });
    return { key, args };
  }

  async function send(wish: Wish): Promise<Answered> {
    const { key, args } = wish;
    const inDoubt = pending.read() !== undefined;
    // This may outlast its view, and by then another wish can be the pending one.
    const settle = () => pending.read()?.key === key && pending.write(undefined);
    pending.write(wish);
    try {
      const outcome = await api.call(tool, args, key);
      settle();
      const { status, operationId } = outcome;
      const ended = operationId && (status === 'failed' || status === 'cancelled');
      const operation = ended ? await api.operation(operationId).catch(() => undefined) : undefined;
      return { args, outcome, operation };
    } catch (error) {
      const { status, code } = problemOf(error) ?? {};
      // "Nothing was done" speaks for this attempt alone. Only invalid arguments hold for an earlier one too.
      if (status !== 'unknown' && (!inDoubt || code === 'invalid_arguments')) settle();
      throw error;
    }
  }

  const call = async (args: Args, anew: boolean): Promise<Answered> =>
    writes ? send(await wishFor(args, anew)) : { args, outcome: await api.call(tool, args) };

  return {
    busy,
    error,
    answered: error || busy ? undefined : data,
    /** The write whose outcome is not known. Until it is, or is given up, nothing else is sent. */
    unanswered: busy ? undefined : pending.read(),
    /** `read` gives the arguments on the screen, or throws what is wrong with them. */
    run: (read: () => Args, { anew = false } = {}) => start(async () => call(read(), anew)),
    resend: (wish: Wish) => start(() => send(wish)),
    giveUp: () => start(async () => void pending.write(undefined)),
  };
}
