import { externalTool } from 'oncegate';
import * as z from 'zod';
import { OrderId } from '../data/orders.ts';
import { createCharge, createRefund, findRefund, listRefunds } from '../providers/stripe.ts';

const FEE_CENTS = 500;
const provider = { keyLifetimeSeconds: 24 * 60 * 60 };

export const chargeFee = externalTool({
  name: 'charge_fee',
  description: 'Charge the fee for replacing an item.',
  workflowOnly: true,
  input: z.object({ orderId: OrderId }),
  output: z.object({ paymentIntent: z.string() }),
  subject: ({ orderId }) => orderId,
  // Stripe's search lags, so there is no lookup: a doubtful charge is sent again under its key.
  provider,
  send: (_args, context) => createCharge(context, FEE_CENTS),
});

export const refundFee = externalTool({
  name: 'refund_fee',
  description: 'Pay that fee back.',
  workflowOnly: true,
  input: z.object({ paymentIntent: z.string() }),
  output: z.object({ refundId: z.string() }),
  subject: ({ paymentIntent }) => paymentIntent,
  provider,
  send: ({ paymentIntent }, context) => createRefund(context, paymentIntent, FEE_CENTS),
  lookup: ({ paymentIntent }, context) => findRefund(context, paymentIntent),
  list: listRefunds,
});
