gates:
  test: npm test
verify:
  serve: node server.js
  ready: "http://localhost:3000/health"
  deploy_wait: 2s
