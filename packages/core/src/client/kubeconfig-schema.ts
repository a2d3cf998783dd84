// The fields of a kubeconfig that kubectl acts on. Only the entries in use are checked.
import * as z from 'zod';

const text = z
  .union([z.string(), z.number()])
  .nullish()
  .transform((value) => String(value ?? '') || undefined);
/** kubectl reads YAML 1.1, in which `yes` and `on` are true. */
const flag = z.union([z.boolean(), z.stringbool()]).nullish();
const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const texts = listOf(z.coerce.string());

export const contextSchema = z.object({ cluster: text, user: text, namespace: text });

export const clusterSchema = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: listOf(z.object({ name: text, extension: z.unknown().optional() })),
});

const execSchema = z.object({
  apiVersion: text,
  command: z.string().min(1),
  args: texts,
  env: listOf(z.object({ name: z.string().min(1), value: z.coerce.string().nullish() })),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: z.enum(['Never', 'IfAvailable', 'Always', '']).nullish(),
});

export const userSchema = z.object({
  token: text,
  tokenFile: text,
  /** The JavaScript client's spelling. */
  'token-file': text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': z.record(z.string(), texts).nullish(),
  'auth-provider': z.looseObject({}).nullish(),
  exec: execSchema.nullish(),
});

export type Cluster = z.infer<typeof clusterSchema>;
export type User = z.infer<typeof userSchema>;
export type Exec = z.infer<typeof execSchema>;
