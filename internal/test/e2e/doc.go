// Package e2e tests the built ralph-box program as a user runs it, with real
// git, a real container engine and the real Claude Code. Only the model is a
// stand-in.
//
// Most tests run twice: in a container, and with --engine none. Those that need
// an engine are skipped without one, unless RALPH_TEST_REQUIRE_ENGINE is set.
package e2e
