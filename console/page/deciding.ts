import { useState } from 'preact/hooks';
import type { Answer } from '../../client/index.ts';
import { type OperationView, problemOf } from '../api.ts';
import type { Checked } from './checked.ts';
import { useEvery, useTask } from './loading.ts';
import { useQueues } from './queues.ts';
import { api, useViewer } from './viewer.ts';

/** A decision that the viewer made on this card. */
export interface Attempt {
  type: OperationView['decisions'][number]['type'];
  /** The reason or the note. */
  note?: string;
  /** What a resolution found. */
  found?: string;
  send(): Promise<Answer>;
}

/** Only the record says whose decision counted: the server answers a second denial just as it does the first. */
export type Fate = 'sending' | 'recorded' | 'overtaken' | 'unread' | 'unanswered' | 'refused';

const WATCH_MS = 2_000;

/** Sends the viewer's decision about an operation, and follows the operation until it is clear what came of that. */
export function useDeciding(operation: Checked, onChange: (read: Checked) => void) {
  const { userId } = useViewer();
  const queues = useQueues();
  const [attempt, setAttempt] = useState<Attempt & { from: OperationView['status'] }>();
  const { start, busy, error } = useTask<void>();

  function fateOf({ type, note = '', found, from }: NonNullable<typeof attempt>): Fate {
    if (busy) return 'sending';
    const recorded = operation.decisions.some(
      (each) => each.type === type && each.by === userId && (each.note ?? '') === note,
    );
    if (recorded && (!found || found === operation.status)) return 'recorded';
    if (operation.status !== from) return 'overtaken';
    if (!error) return 'unread';
    return problemOf(error)?.status === 'unknown' ? 'unanswered' : 'refused';
  }
  const fate = attempt && fateOf(attempt);

  // A read that fails leaves the card as it was, to be tried again.
  const reread = () =>
    api.operation(operation.operationId ?? '').then(
      (read) => {
        onChange({ ...read, check: operation.check });
        if (read.status !== operation.status || read.reversal) queues.reload();
      },
      () => {},
    );
  const watching = operation.status === 'processing' || fate === 'unread' || fate === 'unanswered';
  useEvery(watching ? WATCH_MS : undefined, reread);

  const decide = (made: Attempt) =>
    start(async () => {
      setAttempt({ ...made, from: operation.status });
      await made.send().finally(reread);
    });
  return { attempt, fate, error, decide };
}

/** The newer of two readings of an operation. One that arrives late cannot undo what has been seen to happen. */
export function newer(shown: Checked, read: Checked): Checked {
  if (read.operationId !== shown.operationId) return shown;
  return read.history.length < shown.history.length || (shown.settledAt && !read.settledAt) ? shown : read;
}
