// A tool call as an MCP host makes it. Its answer is put in HTTP's words, so that one oracle judges both.

const META = {
  'Oncegate-Run': 'oncegate/run',
  'Oncegate-Operation': 'oncegate/operation',
  'Idempotency-Key': 'oncegate/idempotency-key',
};

export function asMcp({ tool, body, headers }) {
  const _meta = Object.fromEntries(Object.entries(headers).map(([name, value]) => [META[name], value]));
  return {
    path: '/mcp',
    headers: { host: 'api.test', 'content-type': 'application/json', 'mcp-protocol-version': '2025-11-25' },
    body: { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: tool, arguments: body, _meta } },
  };
}

export function fromMcp({ result, error }) {
  const problem = error?.data ?? result._meta?.['oncegate/problem'];
  if (problem) return { http: problem.status, ...problem };
  const outcome = result.structuredContent;
  return { http: outcome.status === 'succeeded' ? 200 : 202, ...outcome };
}
