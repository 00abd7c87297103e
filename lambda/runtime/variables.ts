/** The variables that the CDK construct sets on its functions. */
export interface Environment {
  /** Names the deployment in logs and metrics. */
  ONCEGATE_SERVICE: string;
  ONCEGATE_TABLE: string;
  /** Resolved settings, as JSON. */
  ONCEGATE_SETTINGS: string;
  ONCEGATE_CURSOR_KEY: string;
  /** The URLs of the console and the confirmation page, as JSON. */
  ONCEGATE_PAGES?: string;
  /** The business tables that this tool was given, as JSON from the tool's name for each to its real one. */
  ONCEGATE_TABLES?: string;
}

export function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`The environment variable ${name} is not set.`);
  return value;
}
