const STEPS: Partial<Record<string, number>> = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

/** For a picture that is one stop of the Tab key: the arrow keys move among its parts, which have a `tabindex`. */
export function moveByArrows(event: KeyboardEvent): void {
  const step = STEPS[event.key];
  const part = event.target as HTMLElement;
  if (step === undefined || !part.hasAttribute('tabindex') || event.altKey || event.metaKey) return;
  event.preventDefault();
  const parts = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>('[tabindex]')];
  parts[parts.indexOf(part) + step]?.focus();
}
