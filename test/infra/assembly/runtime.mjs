import { pathToFileURL } from 'node:url';

// Stands in for Lambda's Node runtime: it loads one bundle from its file, and takes events from the parent process.
const { bundle, handler: name, timeout, hosts } = JSON.parse(process.argv[2]);

// The template's URLs stay as they are. Each known host is served on loopback, and no other can be reached.
const realFetch = fetch;
globalThis.fetch = async (target, init) => {
  const { host, pathname, search } = new URL(target);
  if (!hosts[host]) throw new Error(`Nothing stands in for ${host}.`);
  return realFetch(hosts[host] + pathname + search, init);
};

const realNow = Date.now;
const loading = import(pathToFileURL(bundle).href);

process.on('disconnect', () => process.exit());
process.on('message', async ({ id, event, clientContext, skew }) => {
  Date.now = () => realNow() + skew;
  const handler = (await loading)[name];
  const deadline = performance.now() + timeout * 1000;
  const context = { clientContext, getRemainingTimeInMillis: () => Math.floor(deadline - performance.now()) };
  try {
    process.send({ id, result: await handler(event, context) });
  } catch (error) {
    process.send({ id, error: error.message });
  }
});
