import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/**
 * A TCP proxy that breaks the connection at the first COMMIT:
 * - `before`: the server never gets it.
 * - `after`: the server commits, and its reply is lost.
 * - `delayed`: the client is cut off, and the server's transaction stays open until `deliver()`.
 */
export async function cutAtCommit(serverPort, when) {
  const sockets = [];
  let armed = true;
  let deliver = () => {};
  const proxy = createServer((client) => {
    const server = connect(serverPort, '127.0.0.1');
    sockets.push(client, server);
    let cutting = false;
    for (const socket of [client, server]) socket.on('error', () => {});
    client.on('close', () => cutting || server.destroy());
    server.on('close', () => client.destroy());
    server.on('data', (reply) => (cutting ? server.destroy() : client.write(reply)));
    client.on('data', (request) => {
      if (!armed || !/COMMIT\0|XA COMMIT/.test(request)) return void server.write(request);
      armed = false;
      cutting = true;
      deliver = () => server.write(request);
      if (when === 'before') server.destroy();
      else if (when === 'after') deliver();
      else client.destroy();
    });
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => {
    proxy.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: proxy.address().port, deliver: () => deliver() };
}
