import type { JSX } from 'preact';
import { IconButton } from '../ui/icon.js';
import { fit, type Services } from './canvas.js';

export function ZoomButtons({ services, left }: { services: Services; left?: number }): JSX.Element {
  const step = (by: number) => () => services.get<{ stepZoom(by: number): void }>('zoomScroll').stepZoom(by);
  return (
    <div class="zoom">
      <IconButton icon="plus" label="Zoom in" onClick={step(1)} />
      <IconButton icon="minus" label="Zoom out" onClick={step(-1)} />
      <IconButton icon="fit" label="Show the whole plan" onClick={() => fit(services, { left })} />
    </div>
  );
}
