import { fileURLToPath } from 'node:url';

/** The folder of Oncegate's own code: a checkout, or the published package's dist/. */
export const HOME = fileURLToPath(new URL('../..', import.meta.url));

export const isOwn = (file: string) => file.startsWith(HOME) && !file.includes('node_modules', HOME.length);
