import { createAuthorizer } from '../../lambda/entry/authorizer/handler.ts';
import { required } from '../../lambda/runtime/environment.ts';
import { powertoolsTelemetry, type Telemetry } from '../../lambda/runtime/telemetry.ts';

export default () => {
  const service = required('ONCEGATE_SERVICE');
  // A good token logs nothing, so a cold start need not wait for the logger.
  let telemetry: Telemetry | undefined;
  function log() {
    telemetry ??= powertoolsTelemetry(service);
    return telemetry.log;
  }
  return createAuthorizer({
    issuer: JSON.parse(required('ONCEGATE_ISSUER')),
    log: { warn: (...entry) => log().warn(...entry), error: (...entry) => log().error(...entry) },
  });
};
