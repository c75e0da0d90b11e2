// The package's index also loads its server and its HTTP agents, and with them Node's http, https and tls.
declare module 'ssh2/lib/client.js' {
  export { Client as default } from 'ssh2';
}

declare module 'ssh2/lib/protocol/keyParser.js' {
  const keyParser: Pick<typeof import('ssh2').utils, 'parseKey'>;
  export default keyParser;
}
