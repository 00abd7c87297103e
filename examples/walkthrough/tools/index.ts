export { refund } from './refund.ts';
