import type { Telemetry } from '../../runtime/telemetry.ts';
import { type Archive, archiveExpired } from './archive.ts';
import { type StreamHandler, streamHandler } from './handler.ts';

/** The archive Lambda, which reads the table's stream. */
export function createArchiveHandler(archive: Archive, telemetry: Telemetry): StreamHandler {
  return streamHandler(telemetry, (record, signal) => archiveExpired(archive, record, signal));
}
