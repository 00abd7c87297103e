import type { Client } from 'oncegate/client';

export async function refund(client: Client, requestId: string, save: (operationId: string) => Promise<void>) {
  const args = { orderId: 42, amountCents: 1200 };
  const prepared = await client.prepare('refund_order', args, { key: `${requestId}/refund` });
  if (prepared.status !== 'prepared') return prepared;
  await save(prepared.operationId);
  const started = await client.execute('refund_order', args, { operationId: prepared.operationId });
  return client.wait(started, { seconds: 600 });
}
