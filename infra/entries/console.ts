import type { ConsoleAssets } from '../../lambda/entry/console/files.ts';
import { createConsoleHandler } from '../../lambda/entry/console/handler.ts';

export default (assets: ConsoleAssets) =>
  createConsoleHandler({ assets, ...JSON.parse(process.env.ONCEGATE_CONSOLE ?? '{}') });
