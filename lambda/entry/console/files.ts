import { hash } from 'node:crypto';
import type { ConsoleSignIn } from './sign-in.ts';

/** The bundled page, from `buildConsoleAssets()`. */
export interface ConsoleAssets {
  /** The path at which it is served. */
  page: 'console' | 'confirm';
  script: string;
  style: string;
}

export interface ConsoleFile {
  type: string;
  body: string;
}

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0f766e"/>' +
  '<path d="M8 24V15a8 8 0 0 1 16 0v9M16 16v8" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round"/></svg>';

/** The page, and the files that it loads. Each file is named after its content, so it can be cached for ever. */
export function consoleFiles({ page, script, style }: ConsoleAssets, signIn?: ConsoleSignIn) {
  const files = new Map<string, ConsoleFile>();
  const link = (extension: string, type: string, body: string) => {
    const name = `${hash('sha256', body).slice(0, 16)}.${extension}`;
    files.set(name, { type, body });
    // Relative, because only the browser knows which stage, base path or proxy stands in front.
    return `${page}/${name}`;
  };
  const body = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${page === 'console' ? 'Oncegate' : 'Confirm your request'}</title>
<link rel="icon" href="${link('svg', 'image/svg+xml', ICON)}">
<link rel="stylesheet" href="${link('css', 'text/css', style)}">
<script type="module" src="${link('js', 'text/javascript', script)}"></script>
</head>
<body data-sign-in="${encodeURIComponent(JSON.stringify(signIn ?? null))}">
<noscript>This page needs JavaScript.</noscript>
</body>
</html>
`;
  return { page: { type: 'text/html', body }, files };
}
