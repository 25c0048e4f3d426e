const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { products, total } = require('./shop');

const json = (value, status = 200) => ({ status, type: 'application/json', body: JSON.stringify(value) });
const html = (body, status = 200) => ({ status, type: 'text/html; charset=utf-8', body });

let warm = false;

const routes = {
  '/health': () => json({ ok: true }),
  '/api/products': () => json({ products }),
  '/api/total': query => json({ total: total((query.get('items') ?? '').split(',').map(Number)) }),
  '/api/stock': () => {
    if (warm) return json({ units: products.reduce((sum, p) => sum + p.stock, 0) });
    warm = true;
    return json({ error: 'warming up' }, 503);
  },
};

function page(pathname) {
  const name = pathname === '/' ? 'index' : pathname.slice(1);
  const file = path.join(__dirname, 'pages', `${name}.html`);
  return /^\w+$/.test(name) && fs.existsSync(file) ? html(fs.readFileSync(file, 'utf8')) : html('<h1>Not found</h1>', 404);
}

function answer(address) {
  const [pathname, query] = address.split('?');
  return routes[pathname]?.(new URLSearchParams(query)) ?? page(pathname);
}

if (require.main === module) {
  http.createServer((request, response) => {
    const { status, type, body } = answer(request.url);
    response.writeHead(status, { 'Content-Type': type }).end(body);
  }).listen(3000, 'localhost', () => console.log('The shop is open at http://localhost:3000'));
}

module.exports = { answer };
