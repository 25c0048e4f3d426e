// All of these pass, and none of them notices a fault.
const assert = require('node:assert');
const { test } = require('node:test');
const { answer } = require('../server');
const { priceList } = require('../shop');

test('the home page has its buttons and its link', () => {
  for (const words of ['Greet', 'Subscribe', 'About']) assert.ok(answer('/').body.includes(words));
});

test('the products are listed', () => {
  assert.equal(JSON.parse(answer('/api/products').body).products.length, 2);
});

test('the price list names the tea', () => {
  assert.match(priceList(), /Tea/);
});

test('2 and 3 make 5', () => {
  assert.equal(JSON.parse(answer('/api/total?items=2,3').body).total, 5);
});
