import { Logger } from '@aws-lambda-powertools/logger';

type Write = (message: string, fields?: Record<string, unknown>) => void;

export interface Log {
  info: Write;
  warn: Write;
  error: Write;
}

export function powertoolsLog(serviceName: string): Log {
  const logger = new Logger({ serviceName });
  return {
    info: (message, fields = {}) => logger.info(message, fields),
    warn: (message, fields = {}) => logger.warn(message, fields),
    error: (message, fields = {}) => logger.error(message, fields),
  };
}
