export { type IssuerConfig, issuers } from '../lambda/entry/authorizer/issuer.ts';
export { Oncegate } from './oncegate.ts';
export type { OncegateProps, ToolOptions } from './props.ts';
