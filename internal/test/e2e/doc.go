// Package e2e tests the built ralph-box program where a process or a container matters: the seal,
// the images and their toolchains, the real agent CLIs, other engines, and what is left after a kill.
// Only the model is a stand-in. All other behaviour is tested in the package scenario, which is quicker.
//
// A test that needs an engine is skipped without one, unless RALPH_TEST_REQUIRE_ENGINE is set.
package e2e
