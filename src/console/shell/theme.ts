const KEY = 'topoplan.theme';

/** Without a choice of the user's, the system's holds. */
export function restoreTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(KEY) ?? '';
}

export function toggleTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (localStorage.getItem(KEY) ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
  restoreTheme();
}
