import type { Telemetry } from '../../runtime/telemetry.ts';
import { announce, type Bus } from './announce.ts';
import { type StreamHandler, streamHandler } from './handler.ts';

/** The events Lambda, which reads the table's stream. */
export function createEventsHandler(bus: Bus, telemetry: Telemetry): StreamHandler {
  return streamHandler(telemetry, (record, signal) => announce(bus, record, signal));
}
