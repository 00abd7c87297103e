import { type EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import type { Outlet } from './events-handler.ts';
import { DETAIL_TYPES, EVENT_SOURCE } from './transitions.ts';

/** Publishes to the bus of this name or ARN. */
export const eventBus =
  (client: EventBridgeClient, EventBusName: string): Outlet =>
  async ({ type, data: { url, ...detail } }, abortSignal) => {
    const Entries = [
      { EventBusName, Source: EVENT_SOURCE, DetailType: DETAIL_TYPES[type], Detail: JSON.stringify(detail) },
    ];
    const answer = await client.send(new PutEventsCommand({ Entries }), { abortSignal });
    // EventBridge answers 200 even when it took nothing.
    if (answer.FailedEntryCount) throw new Error(`EventBridge refused the event: ${answer.Entries?.[0]?.ErrorCode}.`);
  };
