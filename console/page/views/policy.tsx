import { useState } from 'preact/hooks';
import type { PolicyVersion } from '../../../client/rules.ts';
import { useDraft } from '../kept.ts';
import { useLoad, usePages } from '../loading.ts';
import { PolicyEditor, textsOf } from '../parts/policy-editor.tsx';
import { Await, Heading, Notice, Paged } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { Clock, Json, User } from '../parts/values.tsx';
import { api } from '../viewer.ts';

export function Policy() {
  const source = useLoad(() => api.client.getPolicy());
  const versions = usePages(async ({ cursor }) => {
    const page = await api.client.listPolicyVersions({ cursor });
    return { items: page.versions, cursor: page.cursor };
  });
  const [{ texts }, change] = useDraft<{ texts?: string[] }>('policy', {});
  const [saved, setSaved] = useState<number>();
  function edit(next: string[] | undefined) {
    setSaved(undefined);
    change({ texts: next });
  }
  function reload() {
    source.reload();
    versions.reload();
  }
  function onSaved(policy: PolicyVersion) {
    edit(undefined);
    setSaved(policy.version);
    source.update((before) => ({ ...before, ...policy }));
    versions.reload();
  }
  return (
    <>
      <Heading title="Policy" source={{ ...source, reload }}>
        This tenant's rules. They can only narrow what tokens, tools and the deployment's rules allow.
      </Heading>
      {saved && <Notice tone="good" title={`Version ${saved} is saved. It applies within five seconds.`} />}
      <Await source={source}>
        {(policy) => (
          <>
            <PolicyEditor policy={policy} texts={texts ?? textsOf(policy.rules)} edit={edit} onSaved={onSaved} />
            {policy.deployment.rules.length > 0 && (
              <details class="card">
                <summary>The deployment's own rules, which also apply</summary>
                <Json value={policy.deployment.rules} />
              </details>
            )}
          </>
        )}
      </Await>
      <Paged source={versions} empty={null}>
        {(rows) => (
          <Table
            rows={rows}
            columns={{
              Version: ({ version }) => version,
              By: ({ by = '' }) => <User id={by} />,
              Saved: ({ at = '' }) => <Clock at={at} />,
              Rules: ({ rules }) => <span class="clipped">{rules.map(({ name }) => name).join(', ') || 'None'}</span>,
              Action: ({ rules }) => (
                <button type="button" onClick={() => edit(textsOf(rules))}>
                  Put in the editor
                </button>
              ),
            }}
          />
        )}
      </Paged>
    </>
  );
}
