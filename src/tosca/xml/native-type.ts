/** The type of the artifact that stands for what topoplan does on a host by itself. The artifact's name says what. */
export const NATIVE_TYPE = 'topoplan.artifacts.Native';
