import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { createEventsHandler } from '../../lambda/entry/stream/events-handler.ts';
import { STREAM_CLIENT } from '../../lambda/entry/stream/handler.ts';
import { required } from '../../lambda/runtime/environment.ts';
import { powertoolsTelemetry } from '../../lambda/runtime/telemetry.ts';

export default () => {
  const service = required('ONCEGATE_SERVICE');
  return createEventsHandler(
    { client: new EventBridgeClient(STREAM_CLIENT), bus: required('ONCEGATE_EVENT_BUS'), service },
    powertoolsTelemetry(service),
  );
};
