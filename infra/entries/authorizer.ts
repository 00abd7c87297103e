import { createAuthorizer } from '../../lambda/entry/authorizer/handler.ts';
import { type Log, powertoolsLog } from '../../lambda/runtime/log.ts';
import { required } from '../../lambda/runtime/variables.ts';

export default () => {
  const service = required('ONCEGATE_SERVICE');
  // A good token logs nothing, so a cold start need not wait for the logger.
  let made: Log | undefined;
  function log() {
    made ??= powertoolsLog(service);
    return made;
  }
  return createAuthorizer({
    issuer: JSON.parse(required('ONCEGATE_ISSUER')),
    log: { warn: (...entry) => log().warn(...entry), error: (...entry) => log().error(...entry) },
  });
};
