import { link } from '../address.ts';
import { coverage, useStops } from '../stops.ts';
import { Notice } from './states.tsx';

const NAMED = 3;

export function StopBanner() {
  const { data: stops = [] } = useStops();
  if (stops.length === 0) return null;
  const more = stops.length > NAMED ? `, and ${stops.length - NAMED} more` : '';
  return (
    <Notice tone="warn" title={`Stopped: ${stops.slice(0, NAMED).map(coverage).join('; ')}${more}`}>
      <p>
        Work that a stop covers is held, not cancelled. <a href={link('stops')}>See or lift the stops</a>.
      </p>
    </Notice>
  );
}
