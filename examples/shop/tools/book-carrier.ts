import { externalTool, type OperationContext, type ProviderAnswer } from 'oncegate';
import * as z from 'zod';
import { OrderId } from '../data/orders.ts';
import { Sku } from './stock.ts';

/** Books under the operation's id, or with no body asks what became of that. */
async function ask(
  { operationId, signal }: OperationContext,
  booking?: object,
): Promise<ProviderAnswer<{ shipmentId: string }>> {
  const url = `${process.env.CARRIER_URL}/shipments/${operationId}`;
  const response = await fetch(url, { method: booking ? 'PUT' : 'GET', body: JSON.stringify(booking), signal });
  const { id, reason } = (await response.json()) as { id: string; reason: string };
  if (response.ok) return { status: 'succeeded', result: { shipmentId: id } };
  // The carrier keeps this answer under the key, so no other attempt can succeed.
  if (response.status === 422) return { status: 'refused', reason, final: true };
  if (response.status >= 500 || !booking) return { status: 'unknown', detail: `HTTP ${response.status}` };
  return { status: 'refused', reason: 'The carrier turned the booking down.', retry: response.status === 429 };
}

export const bookCarrier = externalTool({
  name: 'book_carrier',
  description: 'Have the carrier deliver a product.',
  workflowOnly: true,
  input: z.object({ orderId: OrderId, sku: Sku }),
  output: z.object({ shipmentId: z.string() }),
  subject: ({ orderId }) => orderId,
  provider: { keyLifetimeSeconds: 24 * 60 * 60 },
  send: (args, context) => ask(context, args),
  lookup: (_args, context) => ask(context),
});
