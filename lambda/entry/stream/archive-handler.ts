import type { ObjectStore } from '../../runtime/objects.ts';
import type { Telemetry } from '../../runtime/telemetry.ts';
import { expiredIn } from './archive.ts';
import { type StreamHandler, streamHandler } from './handler.ts';

/** The archive Lambda, which reads the table's stream. */
export function createArchiveHandler(archive: Pick<ObjectStore, 'put'>, telemetry: Telemetry): StreamHandler {
  return streamHandler(telemetry, async (record, signal) => {
    const expired = expiredIn(record);
    if (expired) await archive.put(expired.key, expired.bodyOf(expired.entry), signal);
  });
}
