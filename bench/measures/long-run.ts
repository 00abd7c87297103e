import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import { orderItem } from '../../examples/shop/data/orders.ts';
import { ownerKey } from '../../examples/shop/data/tables.ts';
import { TENANT, ticketEvent, USER } from '../rig/requests.ts';
import { openRun, type Rig } from '../rig/rig.ts';
import { delayed, direct } from '../rig/wire.ts';
import { interleaved } from '../statistics.ts';
import { NETWORK_MS } from './warm.ts';

/** With the subjects, within a run's largest budget of calls. */
const ROUNDS = 40;

/** A write in a run that has written about many subjects, beside the first write of a run. */
export async function measureLongRun({ database: { client, wire }, start }: Rig, subjects: number) {
  const [tool, control] = await Promise.all([start('oncegate'), start('control')]);
  let orders = 0;
  async function write(run: Record<string, string>) {
    const orderId = ++orders;
    const { TableName, Key } = orderItem(TENANT, orderId);
    const Item = marshall({ ...Key, owner: ownerKey({ tenantId: TENANT, userId: USER }) });
    await client.send(new PutItemCommand({ TableName, Item }));
    return (await tool.call(ticketEvent(run, USER, { orderId }))).ms;
  }

  wire.link = direct;
  const run = await openRun(control, { calls: 1_000 });
  for (let written = 0; written < subjects; written++) await write(run);
  wire.link = delayed(NETWORK_MS);
  const times = await interleaved(ROUNDS, { long: () => write(run), fresh: async () => write(await openRun(control)) });
  tool.kill();
  control.kill();
  return times;
}
