import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Session } from './types.js';

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session & { mayChange: boolean } {
  const session = useContext(SessionContext)!;
  return { ...session, mayChange: session.role !== 'viewer' };
}
