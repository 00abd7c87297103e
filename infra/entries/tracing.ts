export { withTracing as default } from '../../lambda/entry/extensions/tracing.ts';
