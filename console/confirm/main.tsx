import { render } from 'preact';
import { useLoad } from '../page/loading.ts';
import { Loading } from '../page/parts/states.tsx';
import { findViewer, ViewerContext } from '../page/viewer.ts';
import { SignIn } from '../page/views/sign-in.tsx';
import { Confirmation } from './confirmation.tsx';

function Page() {
  const { data: viewer, error, busy, reload } = useLoad(findViewer);
  if (busy) return <Loading />;
  if (!viewer)
    return (
      <SignIn
        title="Sign in to see your request"
        advice="Paste your own token. Locally, oncegate token prints one: give it your tenant, your user and --scope oncegate:confirm."
        error={error}
        retry={reload}
      />
    );
  return (
    <ViewerContext.Provider value={viewer}>
      <Confirmation id={location.hash.slice(1)} />
    </ViewerContext.Provider>
  );
}

// A second link, opened in the same tab, changes only the fragment.
addEventListener('hashchange', () => location.reload());

render(<Page />, document.body.appendChild(document.createElement('div')));
