import type { RenderableProps } from 'preact';
import { problemOf } from '../../api.ts';
import { useTask } from '../loading.ts';
import { Failure, Heading, Notice } from '../parts/states.tsx';
import { keepToken, session, tokenIn } from '../session.ts';

function TokenForm({ advice, done }: { advice: string; done(): void }) {
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const pasted = String(new FormData(event.currentTarget).get('token'));
        keepToken(tokenIn(pasted));
        done();
      }}
    >
      <p class="muted">{advice}</p>
      <label>
        Access token
        <input name="token" type="password" required autocomplete="off" />
      </label>
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  );
}

export function SignIn({
  title,
  advice,
  error,
  retry,
  children,
}: RenderableProps<{
  title: string;
  /** Where to get a token, when there is no identity provider. */
  advice: string;
  error?: Error;
  retry(): void;
}>) {
  const leaving = useTask<void>();
  const { redirect } = session;
  const refused = problemOf(error)?.code === 'unauthenticated';
  return (
    <main class="card sign-in">
      {children}
      <Heading title={title} />
      {refused && (
        <Notice tone="warn" title="Your token was not accepted">
          <p>It has expired, or is not for this deployment.</p>
        </Notice>
      )}
      {error && !refused && <Failure error={error} title="Signing in failed" retry={problemOf(error) && retry} />}
      {leaving.error && <Failure error={leaving.error} title="The identity provider could not be reached" />}
      {redirect ? (
        <button type="button" class="primary" aria-disabled={leaving.busy} onClick={() => leaving.start(redirect)}>
          Sign in
        </button>
      ) : (
        <TokenForm advice={advice} done={retry} />
      )}
    </main>
  );
}
