import { Token } from 'aws-cdk-lib';
import { checkIssuer, parseJwksUrl } from '../lambda/entry/authorizer/issuer.ts';
import { signInOrigins } from '../lambda/entry/console/sign-in.ts';
import type { OncegateProps } from './props.ts';
import { checkToolOptions } from './tool-function.ts';

/** Fails at synth for what would deploy and then crash a function. A reference has no value yet, and is passed over. */
export function checkProps({ issuer, console, toolOptions = {} }: OncegateProps): void {
  checkIssuer(issuer);
  if (!Token.isUnresolved(issuer.jwksUrl)) parseJwksUrl(issuer.jwksUrl);
  if (console?.signIn) {
    const { authority, origins = [] } = console.signIn;
    signInOrigins([authority, ...origins].filter((url) => !Token.isUnresolved(url)));
  }
  for (const [name, options] of Object.entries(toolOptions)) checkToolOptions(name, options);
}
