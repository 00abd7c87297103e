import { randomUUID } from 'node:crypto';
import type { Instance } from '../rig/instance.ts';
import { startMcp } from '../rig/mcp.ts';
import { newKey, ticketEvent } from '../rig/requests.ts';
import { openRun, type Rig } from '../rig/rig.ts';
import { delayed, direct, type Link } from '../rig/wire.ts';
import { interleaved } from '../statistics.ts';

export const NETWORK_MS = 5;

/** Milliseconds inside the handler, in instances that have already taken `rounds` calls. */
export async function measureWarm(rig: Rig, rounds: number) {
  const {
    database: { wire },
    issuer,
    start,
  } = rig;
  const instances = await Promise.all([
    start('oncegate'),
    start('peer'),
    start('floor'),
    // The other two ways of calling have instances of their own, so that each of the three above is as warm as the next.
    start('oncegate'),
    start('oncegate'),
    start('control'),
    issuer.startAuthorizer(),
    start('peer'),
  ]);
  const [oncegate, peer, floor, inRun, behindAuthorizer, control, authorizer, accounting] = instances;
  const time = async (instance: Instance, event = ticketEvent()) => (await instance.call(event)).ms;

  function writes(link: Link) {
    wire.link = link;
    return interleaved(rounds, {
      oncegate: () => time(oncegate),
      peer: () => time(peer),
      floor: () => time(floor),
      oncegateInRun: async () => time(inRun, ticketEvent(await openRun(control))),
      accountingPeer: () => time(accounting, ticketEvent({ ...newKey(), 'oncegate-run': randomUUID() })),
      oncegateWithAuthorizer: () => issuer.wholePath(authorizer, behindAuthorizer),
    });
  }

  async function replays() {
    wire.link = delayed(NETWORK_MS);
    const event = ticketEvent();
    await time(oncegate, event);
    await time(peer, event);
    const fromAnother = async (first: Instance, second: Instance, call = ticketEvent()) => {
      await first.call(call);
      return time(second, call);
    };
    return {
      replay: await interleaved(rounds, { oncegate: () => time(oncegate, event), peer: () => time(peer, event) }),
      replayElsewhere: await interleaved(rounds, {
        oncegate: () => fromAnother(behindAuthorizer, oncegate),
        peer: () => fromAnother(accounting, peer),
      }),
    };
  }

  async function overMcp() {
    wire.link = delayed(NETWORK_MS);
    const mcp = await startMcp(rig, NETWORK_MS);
    for (let round = 0; round < rounds; round++) await mcp.write();
    return interleaved(rounds, { oncegate: mcp.write, peer: () => time(peer) }).finally(mcp.close);
  }

  await writes(direct);
  const latency = {
    network: await writes(delayed(NETWORK_MS)),
    slowTransactions: await writes(delayed(NETWORK_MS, 2 * NETWORK_MS)),
    noDelay: await writes(direct),
  };
  const footprint = ({ peakBytes, logBytes }: Instance) => ({
    peakBytes,
    logBytesPerCall: Math.round(logBytes / (4 * rounds)),
  });
  const footprints = { oncegate: footprint(oncegate), peer: footprint(peer), floor: footprint(floor) };
  const replayed = await replays();
  const mcp = await overMcp();
  for (const instance of instances) instance.kill();
  return { ...latency, ...replayed, mcp, footprints };
}
