interface Context {
  config: { get(key: string): string | null };
}

export const tools = [
  {
    definition: {
      name: "greet",
      description: "Greets someone by name",
      params: [{ name: "name", type: "string", description: "Whom to greet", required: true }],
      capabilities: [],
    },
    execute: (args: { name: string }, ctx: Context) => ({
      success: true,
      output: `${ctx.config.get("greeting")}, ${args.name}`,
    }),
  },
];
