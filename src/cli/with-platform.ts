import type { Platform, PlatformOptions } from '../platform/platform.js';

/** Opens the data folder for the length of one command. */
export async function withPlatform(
  work: (platform: Platform) => Promise<void>,
  options?: PlatformOptions,
): Promise<void> {
  const { explainStoreError, openPlatform } = await import('../platform/platform.js');
  const platform = await openPlatform({ onOutage: (message) => process.stderr.write(`${message}\n`), ...options });
  try {
    await work(platform);
  } catch (error) {
    throw explainStoreError(error);
  } finally {
    await platform.close();
  }
}
