import type { Platform } from '../platform/platform.js';

/** Opens the data folder for the length of one command. */
export async function withPlatform(work: (platform: Platform) => Promise<void>): Promise<void> {
  const { explainStoreError, openPlatform } = await import('../platform/platform.js');
  const platform = await openPlatform();
  try {
    await work(platform);
  } catch (error) {
    throw explainStoreError(error);
  } finally {
    await platform.close();
  }
}
