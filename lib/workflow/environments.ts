/** A cluster, as it is named to people. */
export type NamedCluster = { name: string; environment?: string };

/** By cluster. One with no environment is left out. */
export type Environments = ReadonlyMap<string, string>;

export function environmentsOf(clusters: NamedCluster[]): Environments {
  return new Map(clusters.flatMap(({ name, environment }) => (environment ? [[name, environment]] : [])));
}

export function isProduction(environment: string | undefined): boolean {
  return /^prod(uction)?(-|$)/.test(environment ?? "");
}

/** For plain text: `eu-1 [production]`. */
export function describeCluster(name: string, environment: string | undefined): string {
  return environment && environment !== name ? `${name} [${environment}]` : name;
}
