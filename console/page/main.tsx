import { render } from 'preact';
import { useLoad } from './loading.ts';
import { Brand } from './parts/icons.tsx';
import { Loading } from './parts/states.tsx';
import { linkedToken } from './session.ts';
import { Shell } from './shell.tsx';
import { findViewer, ViewerContext } from './viewer.ts';
import { SignIn } from './views/sign-in.tsx';

function Console() {
  const { data: viewer, error, busy, reload } = useLoad(findViewer);
  if (busy) return <Loading />;
  if (!viewer)
    return (
      <SignIn
        title="Sign in to the console"
        advice="Open the link that the local server printed when it started, or paste that link or an access token."
        error={error}
        retry={reload}
      >
        <Brand />
      </SignIn>
    );
  return (
    <ViewerContext.Provider value={viewer}>
      <Shell />
    </ViewerContext.Provider>
  );
}

// Opening a sign-in link in a tab that already shows the console changes only the fragment.
addEventListener('hashchange', () => linkedToken() !== null && location.reload());

// The first click of a double click can put another button under the pointer, such as the next card's Approve.
addEventListener(
  'click',
  (event) => {
    if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// A view is empty until its data arrives, so the browser would restore a position too early to reach it.
history.scrollRestoration = 'manual';

render(<Console />, document.body.appendChild(document.createElement('div')));
