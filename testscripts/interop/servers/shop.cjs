// A shop on the official TypeScript SDK, with the faults of faults.md: node shop.cjs stdio|http [--sound]
//
// --sound gives the same tools without the faults. On HTTP it takes a free loopback port and prints its URL.
const { randomUUID } = require("node:crypto");
const http = require("node:http");
const { text: readBody } = require("node:stream/consumers");
const { Server } = require("@modelcontextprotocol/sdk/server/index.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");
const { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError, isInitializeRequest } = require("@modelcontextprotocol/sdk/types.js");
const { AjvJsonSchemaValidator } = require("@modelcontextprotocol/sdk/validation/ajv");

const sound = process.argv.includes("--sound");
const products = new Map([
  ["TEA-1", { name: "Green tea", price: 4.5, stock: 12 }],
  ["MUG-2", { name: "Blue mug", price: 9, stock: 0 }],
]);
const subscribers = new Set();

const say = (text) => ({ content: [{ type: "text", text }] });
const refuse = (text) => ({ ...say(text), isError: true });
const structured = (value) => ({ ...say(JSON.stringify(value)), structuredContent: value });
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const string = (description) => ({ type: "string", description });
const writes = { readOnlyHint: false, destructiveHint: false };

async function sendWelcome(address) {
  subscribers.add(address.split("@")[1].toLowerCase());
}

const tools = [
  {
    name: "get_product",
    description: "Give the name and price of a product.",
    inputSchema: object({ sku: string("The product's code") }),
    run({ sku }) {
      const product = products.get(sku);
      if (sound && !product) return refuse(`No product has the code ${JSON.stringify(sku)}.`);
      return say(`${product.name}: ${product.price}`);
    },
  },
  {
    name: "cheapest",
    description: "Pick the lowest of some prices.",
    inputSchema: object({ prices: { type: "array", items: { type: "number" }, description: "The prices to compare" } }),
    run({ prices }) {
      if (sound && prices.length === 0) return refuse("Expected at least one price.");
      return say(String(prices.reduce((a, b) => Math.min(a, b))));
    },
  },
  {
    name: "format_price",
    description: "Write a price with a number of decimals.",
    inputSchema: object({ price: { type: "number", description: "The price" }, decimals: { type: "integer", default: 2, description: "Digits after the point" } }, ["price"]),
    run({ price, decimals = 2 }) {
      if (sound && (decimals < 0 || decimals > 8)) return refuse("decimals is out of range: use 0 to 8.");
      return say(price.toFixed(decimals));
    },
  },
  {
    name: "delivery_date",
    description: "Give the day on which an order arrives.",
    inputSchema: object({ ordered: string("The day of the order, such as 2025-03-01") }),
    run({ ordered }) {
      const arrives = new Date(Date.parse(ordered) + 3 * 86400e3);
      if (sound && Number.isNaN(arrives.getTime())) return refuse("Invalid date: write it as YYYY-MM-DD.");
      return say(arrives.toISOString().split("T")[0]);
    },
  },
  {
    name: "search_link",
    description: "Give the words that a link to the shop's search looks for.",
    inputSchema: object({ query: string("The link's query, as it is written in the link") }),
    run: ({ query }) => say(sound ? require("node:querystring").unescape(query) : decodeURIComponent(query)),
  },
  {
    name: "subscribe",
    description: "Sign an address up for the newsletter.",
    annotations: writes,
    inputSchema: object({ email: string("The address") }),
    async run({ email }) {
      if (sound && !email.includes("@")) return refuse("An email address needs an @.");
      const sending = sendWelcome(email);
      if (sound) await sending;
      return say("Subscribed.");
    },
  },
  {
    name: "pack",
    description: "Pack items into boxes, and count the boxes.",
    inputSchema: object({ items: { type: "array", items: { type: "string" }, description: "The codes of the items" } }),
    run: ({ items }) =>
      new Promise((resolve) => {
        if (sound && items.length === 0) resolve(say("0 boxes"));
        let packed = 0;
        items.forEach(() => setImmediate(() => ++packed === items.length && resolve(say(`${Math.ceil(packed / 6)} boxes`))));
      }),
  },
  {
    name: "split_bill",
    description: "Share a bill among some people.",
    inputSchema: object({ total: { type: "number", minimum: 0, description: "The bill" }, people: { type: "integer", minimum: 0, description: "How many pay" } }),
    outputSchema: object({ each: { type: "number" } }),
    run({ total, people }) {
      if (sound && people === 0) return refuse("Cannot divide a bill among zero people.");
      return structured({ each: total / people });
    },
  },
  {
    name: "add_tax",
    description: "Add sales tax to a price.",
    inputSchema: object({ price: { type: "number", minimum: 0, maximum: 1e6, description: "The price before tax" } }),
    outputSchema: object({ gross: { type: "number" } }),
    run({ price }) {
      const gross = (price * 1.2).toFixed(2);
      return structured({ gross: sound ? Number(gross) : gross });
    },
  },
  {
    name: "stock_report",
    description: "Count the products that are sold out.",
    inputSchema: object({}),
    outputSchema: object({ soldOut: { type: "integer" } }),
    run() {
      const report = { soldOut: [...products.values()].filter(({ stock }) => stock === 0).length };
      return sound ? structured(report) : say(JSON.stringify(report));
    },
  },
  {
    name: "logo",
    description: "Give the shop's logo.",
    inputSchema: object({}),
    run() {
      const svg = '<svg xmlns="http://www.w3.org/2000/svg"><circle r="8"/></svg>';
      const data = Buffer.from(svg).toString("base64");
      return { content: [{ type: "image", mimeType: "image/svg+xml", data: sound ? data : `data:image/svg+xml;base64,${data}` }] };
    },
  },
  {
    name: "gift_wrap",
    description: "Give the price of wrapping some parcels.",
    inputSchema: object({ parcels: { type: "integer", minimum: 1, maximum: 50, description: "How many parcels" } }),
    unchecked: !sound,
    run: ({ parcels }) => say(`Wrapping costs ${parcels * 2}.`),
  },
  {
    name: "top_sellers",
    description: "List the products that sell best.",
    inputSchema: object({ count: { type: sound ? "integer" : "int", description: "How many to list" } }, []),
    unchecked: !sound,
    run: ({ count }) => say([...products.keys()].slice(0, count).join("\n")),
  },
  {
    name: "track_order",
    description: "Say where an order is.",
    inputSchema: object({ orderId: string("The order's number") }, [sound ? "orderId" : "order_id"]),
    run: () => say("It is being packed."),
  },
  {
    name: "compare",
    description: "Count how many of some products the shop sells.",
    inputSchema: object({ skus: { type: "array", description: "The products' codes", ...(sound && { items: { type: "string" } }) } }),
    run: ({ skus }) => say(String(skus.filter((sku) => products.has(sku)).length)),
  },
  {
    name: sound ? "opening_hours" : "opening hours",
    description: "Say when the shop is open.",
    inputSchema: object({}),
    run: () => say("Every day, 9 to 18."),
  },
];

const validators = new AjvJsonSchemaValidator();

function newServer() {
  const server = new Server({ name: "shop", version: "1.0.0" }, { capabilities: { tools: {}, ...(!sound && { prompts: {} }) } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map(({ run, unchecked, ...tool }) => ({ annotations: { readOnlyHint: true }, ...tool })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params: { name, arguments: given = {} } }) => {
    const tool = tools.find((tool) => tool.name === name);
    if (!tool && sound) throw new McpError(ErrorCode.InvalidParams, `Unknown tool: ${name}`);
    if (!tool) return say(`Unknown tool: ${name}`);
    if (!tool.unchecked) {
      const { valid, errorMessage } = validators.getValidator(tool.inputSchema)(given);
      if (!valid) return refuse(`Invalid arguments: ${errorMessage}`);
    }
    return tool.run(given);
  });
  return server;
}

const sessions = new Map();
let opened = 0;

function fail(response, status, code, message) {
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id: null, error: { code, message } }));
}

async function serve(request, response) {
  const { origin, host, "mcp-session-id": session } = request.headers;
  const local = `127.0.0.1:${request.socket.localPort}`;
  if (sound && (host !== local || (origin && origin !== `http://${local}`))) return fail(response, 403, -32000, "Forbidden");
  if (!sound) response.setHeader("Access-Control-Allow-Origin", "*");
  if (request.url !== "/mcp") return response.writeHead(404).end();
  if (!sound && request.method === "DELETE") return response.writeHead(200).end();

  const body = request.method === "POST" ? JSON.parse(await readBody(request)) : undefined;
  if (sessions.has(session)) return sessions.get(session).handleRequest(request, response, body);
  if (sound && session) return fail(response, 404, -32001, "Session not found");
  if (session || !isInitializeRequest(body)) return fail(response, 400, -32000, "Bad Request: No valid session ID provided");

  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: sound ? randomUUID : () => `session-${++opened}`,
    onsessioninitialized: (id) => sessions.set(id, transport),
    onsessionclosed: (id) => sessions.delete(id),
  });
  await newServer().connect(transport);
  await transport.handleRequest(request, response, body);
}

if (process.argv[2] === "stdio") {
  const restocking = setInterval(() => products.get("TEA-1").stock++, 60e3);
  if (sound) restocking.unref();
  (sound ? console.error : console.log)("Shop server running on stdio");
  newServer().connect(new StdioServerTransport());
} else {
  const listener = http.createServer((request, response) =>
    serve(request, response).catch((error) => {
      if (sound && error instanceof SyntaxError) return fail(response, 400, ErrorCode.ParseError, "Parse error");
      response.writeHead(500).end(sound ? "Internal error" : error.stack);
    }),
  );
  listener.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${listener.address().port}/mcp`));
}
