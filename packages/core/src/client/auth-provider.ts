import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Login } from './exec-plugin.ts';

/** A kubeconfig's `auth-provider`, such as `oidc`. The library is loaded only for this. */
export class AuthProvider {
  readonly #settings: object;
  #config: KubeConfig | undefined;

  constructor(settings: object) {
    this.#settings = settings;
  }

  async login(rejected: boolean): Promise<Login> {
    const config = (this.#config ??= await this.#load());
    // Setting the plugin policy is the one public way to drop a cached token.
    if (rejected) config.setExecCredentialPluginPolicy(undefined);
    const applied: { headers: Record<string, string>; cert?: string; key?: string } = {
      headers: {},
    };
    try {
      await config.applyToHTTPSOptions(applied);
    } catch (error) {
      // JSON.parse quotes what it could not parse, which here is a token.
      throw error instanceof SyntaxError
        ? new Error("the auth-provider's token is damaged")
        : error;
    }
    const { headers, cert, key } = applied;
    return { token: headers.Authorization?.replace(/^Bearer /, ''), cert, key };
  }

  async #load(): Promise<KubeConfig> {
    const library = await import('@kubernetes/client-node/dist/config.js');
    const config = new library.KubeConfig();
    config.loadFromClusterAndUser(
      { name: 'unused', server: 'https://unused.invalid', skipTLSVerify: false },
      { name: 'user', authProvider: this.#settings },
    );
    return config;
  }
}
