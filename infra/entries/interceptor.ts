import { createInterceptor } from '../../lambda/entry/agentcore/interceptor.ts';

export default () => createInterceptor(process.env.ONCEGATE_TARGET ?? '');
