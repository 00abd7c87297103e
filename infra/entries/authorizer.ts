import { createAuthorizer } from '../../lambda/entry/authorizer/handler.ts';
import { required } from '../../lambda/runtime/environment.ts';
import { powertoolsTelemetry } from '../../lambda/runtime/telemetry.ts';

export default () =>
  createAuthorizer({
    issuer: JSON.parse(required('ONCEGATE_ISSUER')),
    log: powertoolsTelemetry(required('ONCEGATE_SERVICE')).log,
  });
