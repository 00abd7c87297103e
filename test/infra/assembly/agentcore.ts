/** Stands in for an AgentCore Gateway: it runs the interceptor, and invokes the target with the headers that it allows. */
export function agentCoreGateway(assembly, invoke) {
  const [{ properties: gateway }] = assembly.all('BedrockAgentCore::Gateway');
  const [{ properties: target }] = assembly.all('BedrockAgentCore::GatewayTarget');
  const lambda = (wanted) => assembly.functions.find(({ arn }) => arn === wanted);
  const [{ Interceptor, InputConfiguration }] = gateway.InterceptorConfigurations;

  return async (name, args, { headers = {}, _meta = undefined } = {}) => {
    const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args, _meta } };
    const gatewayRequest = {
      path: '/mcp',
      httpMethod: 'POST',
      headers: InputConfiguration.PassRequestHeaders ? headers : {},
      body,
    };
    const { mcp } = await invoke(lambda(Interceptor.Lambda.Arn), {
      interceptorInputVersion: '1.0',
      mcp: { gatewayRequest },
    });
    if (mcp.transformedGatewayResponse) return mcp.transformedGatewayResponse.body;
    const { params } = mcp.transformedGatewayRequest.body;
    const passed = Object.entries({ ...headers, ...mcp.transformedGatewayRequest.headers }).filter(([each]) =>
      target.MetadataConfiguration.AllowedRequestHeaders.includes(each.toLowerCase()),
    );
    const custom = {
      bedrockAgentCoreToolName: params.name,
      bedrockAgentCorePropagatedHeaders: Object.fromEntries(passed),
    };
    return invoke(lambda(target.TargetConfiguration.Mcp.Lambda.LambdaArn), params.arguments, { custom });
  };
}
