// Serves one HTML file on a free loopback port, and prints its URL.
const page = require("node:fs").readFileSync(process.argv[2]);
const server = require("node:http").createServer((_, response) => {
  response.writeHead(200, { "Content-Type": "text/html; charset=utf-8" }).end(page);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/`));
