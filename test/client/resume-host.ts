import { json } from 'node:stream/consumers';
import { createClient } from 'oncegate/client';
import { frameworks } from './frameworks.ts';

// A host that has just started, and knows only what it is given: it resumes a saved agent, and prints what the model is told.

const { name, url, token, saved } = await json(process.stdin);
const run = await createClient({ url, token }).openRun({ requestId: 'request' });
const { told } = await frameworks[name].resume(await frameworks[name].tools(run, { pause: true }), saved, true);
console.log(JSON.stringify(told));
