import type { ObjectStore } from '../../runtime/objects.ts';
import type { Telemetry } from '../../runtime/telemetry.ts';
import { archiveExpired } from './archive.ts';
import { type StreamHandler, streamHandler } from './handler.ts';

/** The archive Lambda, which reads the table's stream. */
export function createArchiveHandler(archive: ObjectStore, telemetry: Telemetry): StreamHandler {
  return streamHandler(telemetry, (record, signal) => archiveExpired(archive, record, signal));
}
