import { useSessionEnded } from '../viewer.ts';
import { Notice } from './states.tsx';

export function SessionEnded() {
  if (!useSessionEnded()) return null;
  return (
    <div class="ended">
      <Notice tone="bad" title="Your session has ended">
        <p>What you have typed, and any call that is still unanswered, will be here when you are back.</p>
        <button type="button" onClick={() => location.reload()}>
          Sign in again
        </button>
      </Notice>
    </div>
  );
}
