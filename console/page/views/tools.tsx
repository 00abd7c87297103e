import { capitalized } from '../../wording.ts';
import { link } from '../address.ts';
import { useLoad } from '../loading.ts';
import { Await, Empty, Heading } from '../parts/states.tsx';
import { type ListedTool, ToolForm } from '../parts/tool-form.tsx';
import { Json } from '../parts/values.tsx';
import { api } from '../viewer.ts';

const Title = ({ tool }: { tool: ListedTool }) => (
  <div class="line">
    <h2>
      <code>{tool.name}</code>
    </h2>
    <span class={`badge ${tool.kind === 'read' ? 'plain' : 'info'}`}>{capitalized(tool.kind)}</span>
    {tool.mayNeedApproval && <span class="badge warn">Approval</span>}
  </div>
);

const Tool = ({ tool }: { tool: ListedTool }) => (
  <div class="columns">
    <section class="card stack">
      <Title tool={tool} />
      <ToolForm tool={tool} />
    </section>
    <section class="card stack">
      <h2>As a model sees it</h2>
      <p class="muted description">{tool.description}</p>
      <details>
        <summary>Input schema</summary>
        <Json value={tool.inputSchema} />
      </details>
      <details>
        <summary>Output schema</summary>
        <Json value={tool.outputSchema} />
      </details>
    </section>
  </div>
);

const useTools = () => useLoad(() => api.get<{ tools: ListedTool[] }>('/tools', 'tools'));

export function ToolPage({ id }: { id: string }) {
  const source = useTools();
  return (
    <>
      <Heading title="Run a tool">The call is made with your own identity, outside any run.</Heading>
      <Await source={source}>
        {({ tools }) => {
          const chosen = tools.find((tool) => tool.name === id);
          if (chosen) return <Tool tool={chosen} />;
          return <Empty title="There is no such tool">It may need a role or a scope that you lack.</Empty>;
        }}
      </Await>
    </>
  );
}

export function Tools() {
  const source = useTools();
  return (
    <>
      <Heading title="Tools">What a model with your token would be offered. Choose one to run it by hand.</Heading>
      <Await source={source}>
        {({ tools }) => (
          <div class="tools">
            {tools.map((tool) => (
              <a key={tool.name} class="card stack" href={link('tools', tool.name)}>
                <Title tool={tool} />
                <p class="muted">{tool.description}</p>
              </a>
            ))}
          </div>
        )}
      </Await>
    </>
  );
}
