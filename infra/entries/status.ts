import { createStatusHandler } from '../../lambda/entry/status.ts';
import { runtimeFromEnvironment } from '../../lambda/runtime/environment.ts';

export default () => createStatusHandler(runtimeFromEnvironment());
